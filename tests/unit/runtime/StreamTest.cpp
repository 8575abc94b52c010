#include "TestModel.h"
#include "faltung/runtime.h"
#include "runtime/CpuFeatures.h"

#include <gtest/gtest.h>
#include <thread>

using namespace faltung::runtime;
using testing::IsSubstring;

namespace {

using Row = std::vector<int32_t>;
/// The two channels of `wide`, and then `even`.
using Results = std::array<Row, 3>;

std::string take(faltung_error *error) {
  std::string message = faltung_error_message(error);
  faltung_error_free(error);
  return message;
}

/// The program of TestStep.c.
Artifact makeStepArtifact() {
  TensorType slab{ElementType::I32, {2, 4}};
  Signature signature{.arguments = {{"gain", {ElementType::I32, {}}}, {"x", slab}},
                      .results = {{"wide", slab}, {"even", {ElementType::I32, {2}}}},
                      .checks = {{"x is negative"}},
                      .stream = StreamLayout{1, {1, 4, -4}, {{1, 4, -5}, {0, 2, -2}}}};
  CodeVariant variant{.architecture = detectCpu().architecture,
                      .abiVersion = 2,
                      .image = std::string(InputFile::open(TEST_STEP)->bytes()),
                      .memory = {.state = 48},
                      .argumentUses = {{}, {}}};
  return {.program = {signature, {variant}}};
}

int32_t inputAt(int channel, int position) { return 1 + 7 * position + 1000 * channel; }

Results wholeResults(int length, int gain) {
  auto x = [&](int channel, int i) { return i >= 0 && i < length ? inputAt(channel, i) : 0; };
  Results results;
  for (int channel = 0; channel < 2; ++channel)
    for (int i = 0; i < length + 5; ++i)
      results[channel].push_back(gain * (x(channel, i - 5) + x(channel, i)));
  for (int i = 0; i < length; i += 2)
    results[2].push_back(x(0, i));
  return results;
}

/// A caller of the C API, who keeps what a stream gives.
struct Caller {
  explicit Caller(const faltung_instance *instance, int32_t gain = 1) {
    faltung_buffer inputs[] = {{&gain, sizeof gain}, {nullptr, 0}};
    EXPECT_EQ(take(faltung_stream_create(instance, inputs, 2, keep, this, &stream)), "");
  }
  ~Caller() { faltung_stream_free(stream); }

  static int keep(void *context, const faltung_piece *piece) {
    auto &caller = *static_cast<Caller *>(context);
    const auto *values = static_cast<const int32_t *>(piece->data);
    std::span rows =
        piece->result == 0 ? std::span(caller.got).first(2) : std::span(caller.got).subspan(2);
    EXPECT_EQ(piece->size, rows.size() * piece->length * sizeof(int32_t));
    for (Row &row : rows) {
      EXPECT_EQ(piece->start, std::ssize(row));
      row.insert(row.end(), values, values + piece->length);
      values += piece->length;
    }
    return caller.answer;
  }

  std::string push(int length, const faltung_cancellation *cancellation = nullptr, int sign = 1) {
    Row frames;
    for (int channel = 0; channel < 2; ++channel)
      for (int i = 0; i < length; ++i)
        frames.push_back(sign * inputAt(channel, pushed + i));
    pushed += length;
    return take(faltung_stream_push(stream, {frames.data(), frames.size() * sizeof(int32_t)},
                                    length, cancellation));
  }

  std::string flush() {
    std::string error = take(faltung_stream_flush(stream, nullptr));
    pushed = 0;
    last = std::exchange(got, {});
    return error;
  }

  void expectToWork(int length, int gain = 1) {
    EXPECT_EQ(push(length), "");
    EXPECT_EQ(flush(), "");
    EXPECT_EQ(last, wholeResults(length, gain));
  }

  faltung_stream *stream = nullptr;
  int pushed = 0, answer = 0;
  Results got, last;
};

class Streams : public testing::Test {
protected:
  void SetUp() override {
    std::string bytes = bytesOf(makeStepArtifact());
    ASSERT_EQ(take(faltung_model_load_from_memory(bytes.data(), bytes.size(), nullptr, &model)),
              "");
    ASSERT_EQ(take(faltung_model_bind(model, nullptr, 0, nullptr, &instance)), "");
  }

  void TearDown() override {
    faltung_model_free(model);
    faltung_instance_free(instance);
  }

  faltung_model *model = nullptr;
  faltung_instance *instance = nullptr;
};

TEST_F(Streams, DescribeTheirAxes) {
  EXPECT_EQ(faltung_model_tensor(model, FALTUNG_INPUT, 0)->stream_axis, -1);
  EXPECT_EQ(faltung_model_tensor(model, FALTUNG_INPUT, 1)->stream_axis, 1);
  EXPECT_EQ(faltung_model_tensor(model, FALTUNG_RESULT, 1)->stream_axis, 0);
}

TEST_F(Streams, GiveTheWholeResultsAsSoonAsTheyAreComplete) {
  Caller caller(instance, 3);
  int pushes = 0;
  for (int round = 0; round < 300; ++round) {
    int length = 1 + round % 30;
    if (length == 13)
      continue;
    while (caller.pushed < length) {
      ASSERT_EQ(caller.push(std::min(++pushes * 7 % 11, length - caller.pushed)), "");
      ASSERT_EQ(std::ssize(caller.got[0]), std::max(caller.pushed / 4 * 4 - 1, 0));
    }
    ASSERT_EQ(caller.flush(), "");
    ASSERT_EQ(caller.last, wholeResults(length, 3));
  }
}

TEST_F(Streams, GiveNothingForNothing) {
  Caller caller(instance);
  EXPECT_EQ(caller.push(0) + caller.flush(), "");
  EXPECT_EQ(caller.last, Results());
}

TEST_F(Streams, NameALengthThatTheModelDoesNotTake) {
  Caller caller(instance);
  EXPECT_EQ(caller.push(13), "");
  EXPECT_PRED_FORMAT2(IsSubstring, "length 13 along axis 1, which the model does not take",
                      caller.flush());
  caller.expectToWork(14);
}

TEST_F(Streams, GiveNothingMoreOfAnInputWhosePushHasFailed) {
  faltung_cancellation *cancelled = nullptr;
  ASSERT_EQ(take(faltung_cancellation_create(&cancelled)), "");
  faltung_cancel(cancelled);
  Caller caller(instance);
  auto expectLoss = [&] {
    caller.answer = 0;
    EXPECT_PRED_FORMAT2(IsSubstring, "an earlier push has failed", caller.push(4));
    EXPECT_PRED_FORMAT2(IsSubstring, "an earlier push has failed", caller.flush());
    caller.expectToWork(9);
  };
  EXPECT_EQ(caller.push(6), "");
  EXPECT_EQ(caller.push(6, cancelled), "the call was cancelled");
  expectLoss();
  EXPECT_EQ(caller.push(6), "");
  EXPECT_EQ(caller.push(6, nullptr, -1), "x is negative");
  expectLoss();
  caller.answer = 1;
  EXPECT_PRED_FORMAT2(IsSubstring, "sink has stopped", caller.push(6));
  expectLoss();
  faltung_cancellation_free(cancelled);
}

TEST_F(Streams, GoOnAfterAPushOfTheWrongSize) {
  Caller caller(instance);
  Row frames(6);
  auto push = [&](void *data, int64_t length) {
    return take(faltung_stream_push(caller.stream, {data, 24}, length, nullptr));
  };
  EXPECT_EQ(caller.push(5), "");
  EXPECT_EQ(push(frames.data(), 2), "a push of i32[2,2] takes 16 bytes, but its buffer has 24");
  EXPECT_EQ(push(frames.data(), -3), "the length of a push cannot be -3");
  EXPECT_EQ(push(nullptr, 3), "the parameter 'frames.data' is null");
  EXPECT_EQ(caller.push(2) + caller.flush(), "");
  EXPECT_EQ(caller.last, wholeResults(7, 1));
}

TEST_F(Streams, ShareAnInstanceAcrossThreads) {
  std::vector<std::jthread> threads;
  for (int gain : {1, 2, 3})
    threads.emplace_back([this, gain] {
      Caller caller(instance, gain);
      for (int length = 14; length < 100; ++length)
        caller.expectToWork(length, gain);
    });
}

TEST_F(Streams, AreNoPlainModelsAndNeedTheirOtherInputs) {
  faltung_stream *stream = nullptr;
  auto create = [&](const faltung_instance *of) {
    return take(faltung_stream_create(of, nullptr, 0, Caller::keep, nullptr, &stream));
  };
  EXPECT_PRED_FORMAT2(IsSubstring, "has 2 inputs, but got 0", create(instance));

  Row gain(1), x(8), wide(8), even(2);
  faltung_buffer inputs[] = {{gain.data(), 4}, {x.data(), 32}};
  faltung_buffer results[] = {{wide.data(), 32}, {even.data(), 8}};
  EXPECT_PRED_FORMAT2(IsSubstring, "the model is a stream",
                      take(faltung_instance_run(instance, inputs, 2, results, 2, nullptr)));

  std::string bytes = bytesOf(makeTestArtifact());
  faltung_model *plain = nullptr;
  faltung_instance *bound = nullptr;
  ASSERT_EQ(take(faltung_model_load_from_memory(bytes.data(), bytes.size(), nullptr, &plain)), "");
  ASSERT_EQ(take(faltung_model_bind(plain, nullptr, 0, nullptr, &bound)), "");
  EXPECT_EQ(create(bound), "the model was not compiled as a stream");
  faltung_instance_free(bound);
  faltung_model_free(plain);
}

} // namespace
