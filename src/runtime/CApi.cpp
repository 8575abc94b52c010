#include "runtime/ArtifactFile.h"
#include "runtime/CApiHandles.h"
#include "runtime/CApiSizes.h"
#include "runtime/CallerStruct.h"

using namespace faltung::runtime;

namespace {

faltung_model *load(Sizes sizes, const faltung_load_options *options) {
  return new faltung_model{
      std::make_shared<LoadedSizes>(std::move(sizes), readLoadOptions(options))};
}

std::vector<void *> checkedPointers(const LoadedSizes &loaded, size_t size, faltung_role role,
                                    const faltung_buffer *buffers, size_t count) {
  loaded.checkCount(role, buffers, count);
  std::vector<void *> pointers(count);
  for (size_t i = 0; i < count; ++i) {
    loaded.checkBytes(size, role, i, buffers[i]);
    pointers[i] = buffers[i].data;
  }
  return pointers;
}

CallOptions callOptionsOf(const faltung_run_options &given) {
  CallOptions call = optionsWith(given.cancellation);
  if (given.on_progress)
    call.onProgress = [given](const Progress &progress) {
      if (given.on_progress(given.user_data, progress.fraction, progress.secondsLeft) != 0)
        throw Error("the call was cancelled by its progress callback", ErrorKind::Cancelled);
    };
  return call;
}

} // namespace

LoadOptions faltung::runtime::readLoadOptions(const faltung_load_options *options) {
  faltung_load_options given =
      readCallerStruct(options, FALTUNG_LOAD_OPTIONS_INIT, "faltung_load_options");
  if (given.memory_limit < 0)
    throw Error("the memory limit is negative");
  return {given.threads, given.memory_limit};
}

faltung_error *faltung_cancellation_create(faltung_cancellation **cancellation) {
  return catchErrors([&] {
    clearOutput(cancellation, "cancellation");
    *cancellation = new faltung_cancellation;
  });
}

void faltung_cancel(faltung_cancellation *cancellation) {
  if (cancellation)
    cancellation->cancelled = true;
}

void faltung_cancellation_free(faltung_cancellation *cancellation) { delete cancellation; }

faltung_error *faltung_model_load(const char *path, const faltung_load_options *options,
                                  faltung_model **model) {
  return catchErrors([&] {
    clearOutput(model, "model");
    requirePointer(path, "path");
    *model = load(loadArtifact(path), options);
  });
}

faltung_error *faltung_model_load_from_memory(const void *bytes, size_t size,
                                              const faltung_load_options *options,
                                              faltung_model **model) {
  return catchErrors([&] {
    clearOutput(model, "model");
    requirePointer(bytes, "bytes");
    *model = load(
        readArtifact(InputFile::fromBytes("the buffer", {static_cast<const char *>(bytes), size})),
        options);
  });
}

void faltung_model_free(faltung_model *model) { delete model; }

size_t faltung_model_tensor_count(const faltung_model *model, faltung_role role) {
  return model ? model->loaded->tensors(0, role).size() : 0;
}

const faltung_tensor_info *faltung_model_tensor(const faltung_model *model, faltung_role role,
                                                size_t index) {
  return faltung_model_tensor_of_size(model, 0, role, index);
}

size_t faltung_model_size_count(const faltung_model *model) {
  return model ? model->loaded->models.size() : 0;
}

const faltung_tensor_info *faltung_model_tensor_of_size(const faltung_model *model, size_t size,
                                                        faltung_role role, size_t index) {
  if (!model || index >= model->loaded->tensors(size, role).size())
    return nullptr;
  return &model->loaded->tensors(size, role)[index];
}

faltung_error *faltung_model_find_size(const faltung_model *model, const faltung_shape *shapes,
                                       size_t shape_count, size_t *size) {
  return catchErrors([&] {
    requirePointer(size, "size");
    // A caller that overlooks the error must not run some other size.
    *size = SIZE_MAX;
    requirePointer(model, "model");
    if (shape_count > 0)
      requirePointer(shapes, "shapes");
    std::vector<std::optional<Shape>> inputs;
    for (const auto &[rank, extents] : std::span(shapes, shape_count)) {
      if (rank > 0)
        requirePointer(extents, "extents");
      inputs.emplace_back(Shape(extents, extents + rank));
    }
    *size = model->loaded->sizes.find(inputs).front();
  });
}

const char *faltung_model_cpu(const faltung_model *model) {
  return model ? model->loaded->models.front()->variant().cpu.c_str() : "";
}

int64_t faltung_model_peak_memory(const faltung_model *model) {
  return model ? model->loaded->peak : 0;
}

faltung_error *faltung_model_bind(const faltung_model *model, const faltung_buffer *weights,
                                  size_t weight_count, const faltung_cancellation *cancellation,
                                  faltung_instance **instance) {
  return catchErrors([&] {
    clearOutput(instance, "instance");
    requirePointer(model, "model");
    const LoadedSizes &loaded = *model->loaded;
    if (weight_count > 0)
      loaded.checkCount(FALTUNG_WEIGHT, weights, weight_count);
    const std::vector<Argument> &arguments = loaded.sizes.signature().arguments;
    ArgumentValues values(arguments.size());
    for (size_t i = 0; i < weight_count; ++i) {
      const faltung_tensor_info &info = loaded.tensors(0, FALTUNG_WEIGHT)[i];
      if (!weights[i].data && weights[i].size == 0 && info.byte_size > 0)
        continue;
      loaded.checkBytes(0, FALTUNG_WEIGHT, i, weights[i]);
      values[info.position] = Tensor::borrow(arguments[info.position].type, weights[i].data);
    }
    *instance = new faltung_instance{model->loaded, loaded.bind(values, optionsWith(cancellation))};
  });
}

faltung_error *faltung_instance_run(const faltung_instance *instance, const faltung_buffer *inputs,
                                    size_t input_count, const faltung_buffer *results,
                                    size_t result_count, const faltung_cancellation *cancellation) {
  faltung_run_options options = FALTUNG_RUN_OPTIONS_INIT;
  options.cancellation = cancellation;
  return faltung_instance_run_with(instance, inputs, input_count, results, result_count, &options);
}

faltung_error *faltung_instance_run_with(const faltung_instance *instance,
                                         const faltung_buffer *inputs, size_t input_count,
                                         const faltung_buffer *results, size_t result_count,
                                         const faltung_run_options *options) {
  return catchErrors([&] {
    requirePointer(instance, "instance");
    faltung_run_options asked =
        readCallerStruct(options, FALTUNG_RUN_OPTIONS_INIT, "faltung_run_options");
    const LoadedSizes &loaded = *instance->loaded;
    loaded.sizes.requireSize(asked.size);
    std::vector<void *> given =
        checkedPointers(loaded, asked.size, FALTUNG_INPUT, inputs, input_count);
    std::vector<void *> taken =
        checkedPointers(loaded, asked.size, FALTUNG_RESULT, results, result_count);
    instance->instances[asked.size].run({given.data(), given.size()}, taken, callOptionsOf(asked));
  });
}

void faltung_instance_free(faltung_instance *instance) { delete instance; }
