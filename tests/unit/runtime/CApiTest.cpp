#include "TestModel.h"
#include "faltung/runtime.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <thread>

using namespace faltung::runtime;
using testing::IsSubstring;

namespace {

using Floats = std::vector<float>;

faltung_buffer bufferOf(Floats &values) { return {values.data(), values.size() * sizeof(float)}; }

std::string take(faltung_error *error) {
  std::string message = faltung_error_message(error);
  faltung_error_free(error);
  return message;
}

class CApi : public testing::Test {
protected:
  void SetUp() override {
    faltung_load_options options = FALTUNG_LOAD_OPTIONS_INIT;
    options.threads = 3;
    ASSERT_EQ(take(faltung_model_load_from_memory(bytes.data(), bytes.size(), &options, &model)),
              "");
    ASSERT_EQ(take(faltung_model_bind(model, nullptr, 0, nullptr, &instance)), "");
  }

  void TearDown() override {
    faltung_model_free(model);
    faltung_instance_free(instance);
  }

  static Floats run(const faltung_instance *instance, float value) {
    Floats x(testSize, value), y(testSize);
    faltung_buffer input = bufferOf(x), result = bufferOf(y);
    EXPECT_EQ(take(faltung_instance_run(instance, &input, 1, &result, 1, nullptr)), "");
    return y;
  }

  std::string bytes = bytesOf(makeTestArtifact());
  faltung_model *model = nullptr;
  faltung_instance *instance = nullptr;
};

TEST_F(CApi, DescribesTheSignature) {
  EXPECT_EQ(faltung_model_tensor_count(model, FALTUNG_INPUT), 1U);
  EXPECT_EQ(faltung_model_tensor(model, FALTUNG_RESULT, 1), nullptr);
  const faltung_tensor_info *bias = faltung_model_tensor(model, FALTUNG_WEIGHT, 1);
  EXPECT_STREQ(bias->name, "bias");
  EXPECT_EQ(bias->position, 2U);
  EXPECT_EQ(bias->element_type, FALTUNG_F32);
  EXPECT_EQ(std::vector(bias->shape, bias->shape + bias->rank), std::vector{testSize});
  EXPECT_TRUE(bias->is_stored);
}

class CApiSizes : public CApi {
protected:
  CApiSizes() {
    Sizes sizes(makeTestSize(16, 1));
    sizes.add(makeTestSize(8, 2));
    bytes = bytesOf(sizes);
  }

  static std::string runSize(const faltung_instance *instance, size_t size, Floats &y) {
    Floats x(testSize, 2);
    faltung_buffer input = bufferOf(x), result = bufferOf(y);
    faltung_run_options options = FALTUNG_RUN_OPTIONS_INIT;
    options.size = size;
    return take(faltung_instance_run_with(instance, &input, 1, &result, 1, &options));
  }
};

TEST_F(CApiSizes, AreListedAndFound) {
  EXPECT_EQ(faltung_model_size_count(model), 2U);
  EXPECT_EQ(faltung_model_tensor(model, FALTUNG_RESULT, 0)->shape[0], 16);
  EXPECT_EQ(faltung_model_tensor_of_size(model, 1, FALTUNG_RESULT, 0)->shape[0], 8);
  EXPECT_EQ(faltung_model_tensor_of_size(model, 2, FALTUNG_RESULT, 0), nullptr);

  int64_t extents[] = {8, 32};
  faltung_shape shape{2, extents};
  size_t size = 0;
  EXPECT_EQ(take(faltung_model_find_size(model, &shape, 1, &size)), "");
  EXPECT_EQ(size, 1U);
  std::swap(extents[0], extents[1]);
  EXPECT_EQ(take(faltung_model_find_size(model, &shape, 1, &size)),
            "the model is not compiled for f32[32,8]\n"
            "note: it is compiled for f32[16,16], f32[8,32]");
  Floats y(testSize);
  EXPECT_PRED_FORMAT2(IsSubstring, "has no size", runSize(instance, size, y));
  EXPECT_EQ(take(faltung_model_find_size(model, nullptr, 0, &size)),
            "the model has 1 inputs, but got 0 shapes");
  shape.extents = nullptr;
  EXPECT_PRED_FORMAT2(IsSubstring, "extents",
                      take(faltung_model_find_size(model, &shape, 1, &size)));
}

TEST_F(CApiSizes, AreHeldToTheMemoryLimitTogether) {
  faltung_load_options options = FALTUNG_LOAD_OPTIONS_INIT;
  options.threads = 3;
  options.memory_limit = faltung_model_peak_memory(model) - 1;
  faltung_model *other = nullptr;
  EXPECT_PRED_FORMAT2(
      IsSubstring, "all its 2 sizes are loaded",
      take(faltung_model_load_from_memory(bytes.data(), bytes.size(), &options, &other)));
  std::string one = bytesOf(makeTestSize(16, 1));
  EXPECT_EQ(take(faltung_model_load_from_memory(one.data(), one.size(), &options, &other)), "");
  faltung_model_free(other);
}

TEST_F(CApiSizes, RunWithTheCommonWeightsAndTheirOwn) {
  ASSERT_EQ(faltung_model_tensor_count(model, FALTUNG_WEIGHT), 3U);
  Floats scale(testSize, 10), y(testSize);
  faltung_buffer weights[] = {bufferOf(scale), {nullptr, 0}, {nullptr, 0}};
  faltung_instance *other = nullptr;
  ASSERT_EQ(take(faltung_model_bind(model, weights, 3, nullptr, &other)), "");
  scale.assign(testSize, -1);
  EXPECT_EQ(run(instance, 2), Floats(testSize, 13));
  EXPECT_EQ(run(other, 2), Floats(testSize, 41));
  EXPECT_EQ(runSize(instance, 1, y), "");
  EXPECT_EQ(y, Floats(testSize, 14));
  EXPECT_EQ(runSize(other, 1, y), "");
  EXPECT_EQ(y, Floats(testSize, 42));
  faltung_instance_free(other);
}

TEST_F(CApi, InstancesKeepTheirOwnWeightsAndOutliveTheModel) {
  Floats bias(testSize, 10);
  faltung_buffer weights[] = {{nullptr, 0}, bufferOf(bias)};
  faltung_instance *other = nullptr;
  ASSERT_EQ(take(faltung_model_bind(model, weights, 2, nullptr, &other)), "");
  bias.assign(testSize, -1);
  faltung_model_free(std::exchange(model, nullptr));
  EXPECT_EQ(run(instance, 2), Floats(testSize, 13));
  EXPECT_EQ(run(other, 2), Floats(testSize, 22));
  faltung_instance_free(other);
}

TEST_F(CApi, ReportsProgressAndLetsItsCallbackCancel) {
  struct Listener {
    std::vector<double> fractions;
    bool cancels = false;
  } listener;
  faltung_run_options options = FALTUNG_RUN_OPTIONS_INIT;
  options.user_data = &listener;
  options.on_progress = [](void *data, double fraction, double /*secondsLeft*/) -> int {
    static_cast<Listener *>(data)->fractions.push_back(fraction);
    return static_cast<Listener *>(data)->cancels;
  };
  Floats x(testSize, 2), y(testSize);
  faltung_buffer input = bufferOf(x), result = bufferOf(y);
  EXPECT_EQ(take(faltung_instance_run_with(instance, &input, 1, &result, 1, &options)), "");
  EXPECT_EQ(y, Floats(testSize, 13));
  EXPECT_LT(listener.fractions.front(), 1);
  EXPECT_EQ(listener.fractions.back(), 1);

  listener = {.cancels = true};
  y.assign(testSize, 0);
  faltung_error *error = faltung_instance_run_with(instance, &input, 1, &result, 1, &options);
  EXPECT_EQ(faltung_error_get_kind(error), FALTUNG_ERROR_CANCELLED);
  faltung_error_free(error);
  EXPECT_EQ(listener.fractions.size(), 1U);
  EXPECT_EQ(y, Floats(testSize, 0));
}

TEST_F(CApi, ThreadsRunOneInstanceAtOnceEvenAcrossAFork) {
  std::vector<std::jthread> callers;
  callers.reserve(4);
  for (float value : {1.0F, 2.0F, 3.0F, 4.0F})
    callers.emplace_back([=, this] {
      for (int call = 0; call < 200; ++call)
        ASSERT_EQ(run(instance, value), Floats(testSize, value * 6 + 1));
    });
#if __has_feature(thread_sanitizer) || __has_feature(address_sanitizer)
  // A sanitizer's own locks may be held at the fork.
  callers.clear();
#endif
  pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(run(instance, 5) == Floats(testSize, 31) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(CApi, CancellationEndsAnEndlessCall) {
  faltung_cancellation *cancellation = nullptr;
  ASSERT_EQ(take(faltung_cancellation_create(&cancellation)), "");
  Floats x(testSize, -1), y(testSize);
  faltung_buffer input = bufferOf(x), result = bufferOf(y);
  std::jthread canceller(faltung_cancel, cancellation);
  faltung_error *error = faltung_instance_run(instance, &input, 1, &result, 1, cancellation);
  EXPECT_EQ(faltung_error_get_kind(error), FALTUNG_ERROR_CANCELLED);
  faltung_error_free(error);
  canceller.join();

  faltung_instance *other = nullptr;
  EXPECT_EQ(take(faltung_model_bind(model, nullptr, 0, cancellation, &other)),
            "the call was cancelled");
  EXPECT_EQ(other, nullptr);
  faltung_cancellation_free(cancellation);
  EXPECT_EQ(run(instance, 1), Floats(testSize, 7));
}

TEST_F(CApi, RefusesWrongBuffers) {
  Floats x(2 * testSize), y(testSize);
  const size_t size = testSize * sizeof(float);
  auto attempt = [&](faltung_buffer input, faltung_buffer result, size_t inputCount = 1) {
    return take(faltung_instance_run(instance, &input, inputCount, &result, 1, nullptr));
  };
  EXPECT_EQ(attempt(bufferOf(x), bufferOf(y)),
            "argument 0 (x), f32[256], takes 1024 bytes, but its buffer has 2048");
  EXPECT_EQ(attempt({}, bufferOf(y), 0), "the model has 1 inputs, but got 0 buffers for them");
  EXPECT_EQ(attempt({nullptr, size}, bufferOf(y)), "the buffer for argument 0 (x) is null");
  EXPECT_PRED_FORMAT2(IsSubstring, "not aligned",
                      attempt(bufferOf(y), {reinterpret_cast<char *>(x.data()) + 1, size}));
  EXPECT_PRED_FORMAT2(IsSubstring, "overlaps", attempt({x.data(), size}, {&x[testSize - 1], size}));
  EXPECT_PRED_FORMAT2(IsSubstring, "overlaps", attempt({&x[testSize - 1], size}, {x.data(), size}));
  EXPECT_EQ(attempt({x.data(), size}, {&x[testSize], size}), "");
  EXPECT_EQ(take(faltung_instance_run(nullptr, nullptr, 0, nullptr, 0, nullptr)),
            "the parameter 'instance' is null");
}

TEST_F(CApi, TakesTheOptionsThatTheCallerKnows) {
  auto load = [&](size_t size) {
    faltung_load_options options{.struct_size = size, .threads = 1, .memory_limit = 2048};
    faltung_model *other = nullptr;
    std::string error =
        take(faltung_model_load_from_memory(bytes.data(), bytes.size(), &options, &other));
    faltung_model_free(other);
    return error;
  };
  constexpr size_t sizeInFirstRelease = 24;
  EXPECT_PRED_FORMAT2(IsSubstring, "the memory limit is 2.00 KiB", load(sizeInFirstRelease));
  EXPECT_EQ(load(offsetof(faltung_load_options, memory_limit)), "");
  for (size_t impossible : {0, 20, 1 << 20})
    EXPECT_PRED_FORMAT2(IsSubstring, "faltung_load_options cannot be", load(impossible));
}

TEST_F(CApi, RefusesWhatCannotRun) {
  faltung_model *other = nullptr;
  EXPECT_EQ(take(faltung_model_load("absent.faltung", nullptr, &other)),
            "cannot read absent.faltung: No such file or directory");
  faltung_load_options options = FALTUNG_LOAD_OPTIONS_INIT;
  options.memory_limit = 2048;
  EXPECT_PRED_FORMAT2(
      IsSubstring, "of memory, but the memory limit is 2.00 KiB",
      take(faltung_model_load_from_memory(bytes.data(), bytes.size(), &options, &other)));

  Artifact artifact = makeTestArtifact();
  artifact.weights[1].reset();
  bytes = bytesOf(artifact);
  ASSERT_EQ(take(faltung_model_load_from_memory(bytes.data(), bytes.size(), nullptr, &other)), "");
  faltung_instance *unbound = nullptr;
  EXPECT_EQ(take(faltung_model_bind(other, nullptr, 0, nullptr, &unbound)),
            "no weight was given for argument 1 (scale)");
  faltung_model_free(other);
}

} // namespace
