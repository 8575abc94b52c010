#include "runtime/CApiHandles.h"
#include "runtime/CallerStruct.h"
#include "runtime/Descriptions.h"

using namespace faltung::runtime;

static_assert(static_cast<int>(ElementType::F16) == FALTUNG_F16 &&
              static_cast<int>(ElementType::Complex128) == FALTUNG_COMPLEX128);

namespace {

faltung_tensor_info infoOf(const std::string &name, size_t position, const TensorType &type,
                           bool isStored, const StreamPort *port) {
  return {name.c_str(),
          position,
          static_cast<faltung_element_type>(type.element),
          type.shape.size(),
          type.shape.data(),
          static_cast<size_t>(type.byteSize()),
          isStored,
          port ? static_cast<int>(port->dimension) : -1};
}

faltung_model *load(Artifact artifact, const faltung_load_options *options) {
  return new faltung_model(std::make_shared<Model>(std::move(artifact), readLoadOptions(options)));
}

std::vector<void *> checkedPointers(const faltung_model &model, faltung_role role,
                                    const faltung_buffer *buffers, size_t count) {
  checkCount(model, role, buffers, count);
  std::vector<void *> pointers(count);
  for (size_t i = 0; i < count; ++i) {
    checkSize(model, role, i, buffers[i]);
    pointers[i] = buffers[i].data;
  }
  return pointers;
}

} // namespace

void faltung::runtime::checkCount(const faltung_model &model, faltung_role role,
                                  const faltung_buffer *buffers, size_t count) {
  const char *noun = std::array{"inputs", "weights", "results"}[role];
  if (count != model.tensors[role].size())
    throw Error("the model has " + std::to_string(model.tensors[role].size()) + " " + noun +
                ", but got " + std::to_string(count) + " buffers for them");
  if (count > 0)
    requirePointer(buffers, noun);
}

void faltung::runtime::checkSize(const faltung_model &model, faltung_role role, size_t index,
                                 const faltung_buffer &buffer) {
  const faltung_tensor_info &info = model.tensors[role][index];
  if (buffer.size == info.byte_size)
    return;
  const Signature &signature = model.model->signature();
  std::string tensor = role == FALTUNG_RESULT ? "result " + std::to_string(index) + ", " +
                                                    signature.results[index].type.str()
                                              : describeArgument(signature, info.position) + ", " +
                                                    signature.arguments[info.position].type.str();
  throw Error(tensor + ", takes " + std::to_string(info.byte_size) + " bytes, but its buffer has " +
              std::to_string(buffer.size));
}

LoadOptions faltung::runtime::readLoadOptions(const faltung_load_options *options) {
  faltung_load_options given =
      readCallerStruct(options, FALTUNG_LOAD_OPTIONS_INIT, "faltung_load_options");
  if (given.memory_limit < 0)
    throw Error("the memory limit is negative");
  return {given.threads, given.memory_limit};
}

CallOptions faltung::runtime::readRunOptions(const faltung_run_options *options) {
  faltung_run_options given =
      readCallerStruct(options, FALTUNG_RUN_OPTIONS_INIT, "faltung_run_options");
  CallOptions call = optionsWith(given.cancellation);
  if (given.on_progress)
    call.onProgress = [given](const Progress &progress) {
      if (given.on_progress(given.user_data, progress.fraction, progress.secondsLeft) != 0)
        throw Error("the call was cancelled by its progress callback", ErrorKind::Cancelled);
    };
  return call;
}

faltung_model::faltung_model(std::shared_ptr<const Model> loaded) : model(std::move(loaded)) {
  const Signature &signature = model->signature();
  const std::optional<StreamLayout> &stream = signature.stream;
  for (size_t i = 0; i < signature.arguments.size(); ++i) {
    const Argument &argument = signature.arguments[i];
    tensors[argument.isWeight() ? FALTUNG_WEIGHT : FALTUNG_INPUT].push_back(
        infoOf(argument.name, i, argument.type, model->artifact().weights[i].has_value(),
               stream && stream->argument == i ? &stream->input : nullptr));
  }
  for (size_t i = 0; i < signature.results.size(); ++i)
    tensors[FALTUNG_RESULT].push_back(infoOf(signature.results[i].name, i,
                                             signature.results[i].type, false,
                                             stream ? &stream->results[i] : nullptr));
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
  return model && static_cast<size_t>(role) < model->tensors.size() ? model->tensors[role].size()
                                                                    : 0;
}

const faltung_tensor_info *faltung_model_tensor(const faltung_model *model, faltung_role role,
                                                size_t index) {
  return index < faltung_model_tensor_count(model, role) ? &model->tensors[role][index] : nullptr;
}

const char *faltung_model_cpu(const faltung_model *model) {
  return model ? model->model->variant().cpu.c_str() : "";
}

int64_t faltung_model_peak_memory(const faltung_model *model) {
  return model ? model->model->memory().peak : 0;
}

faltung_error *faltung_model_bind(const faltung_model *model, const faltung_buffer *weights,
                                  size_t weight_count, const faltung_cancellation *cancellation,
                                  faltung_instance **instance) {
  return catchErrors([&] {
    clearOutput(instance, "instance");
    requirePointer(model, "model");
    if (weight_count > 0)
      checkCount(*model, FALTUNG_WEIGHT, weights, weight_count);
    const std::vector<Argument> &arguments = model->model->signature().arguments;
    ArgumentValues values(arguments.size());
    for (size_t i = 0; i < weight_count; ++i) {
      const faltung_tensor_info &info = model->tensors[FALTUNG_WEIGHT][i];
      if (!weights[i].data && weights[i].size == 0 && info.byte_size > 0)
        continue;
      checkSize(*model, FALTUNG_WEIGHT, i, weights[i]);
      values[info.position] = Tensor::borrow(arguments[info.position].type, weights[i].data);
    }
    *instance = new faltung_instance{
        *model, Instance(model->model, std::move(values), optionsWith(cancellation))};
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
    std::vector<void *> given =
        checkedPointers(instance->owner, FALTUNG_INPUT, inputs, input_count);
    std::vector<void *> taken =
        checkedPointers(instance->owner, FALTUNG_RESULT, results, result_count);
    instance->instance.run({given.data(), given.size()}, taken, readRunOptions(options));
  });
}

void faltung_instance_free(faltung_instance *instance) { delete instance; }
