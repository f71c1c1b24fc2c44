#include "models/datapath/executor.h"
#include "models/genio/config.h"
#include "models/jacinto/config.h"
#include "tests/host/driver/streams.h"

namespace npusim {
namespace {

// Every clock at 1 GHz, so that a cycle is a nanosecond.
SocConfig genio() {
  return load_soc("genio-720", {"mdla.clock=1 GHz", "edma.clock=1 GHz", "l1.clock=1 GHz",
                                "interconnect.clock=1 GHz", "command_processor.clock=1 GHz"});
}

// The tests state their own figures, so that fitting the shipped files does not move them.
SocConfig pinned_genio() {
  SocConfig soc = genio();
  soc.interconnect = {1e9, 64, 40, 16 * kKiB, 4, 40e9};
  soc.l1 = {256 * kKiB, 1e9, 64, 10};
  DmaConfig& edma = mover_of(soc);
  edma = {edma.version, 1e9, 32, 200, 1, 4};
  MdlaConfig& mdla = mdla_of(soc);
  mdla.int8_macs = 256;
  mdla.pointwise_utilization = 1;
  mdla.step_cycles = 0;
  mdla.command_cycles = 140;
  mdla.port_width = 64;
  return soc;
}

SocConfig pinned_jacinto() {
  SocConfig soc = load_soc("tda4vm");
  soc.interconnect = {1e9, 64, 20, 16 * kKiB, 4, 11.2e9};
  soc.command_processor = {1e9, 8, 20, 20};
  soc.l2 = {448 * kKiB, 1e9, 128, 10};
  soc.l3 = {4 * kMiB, 1e9, 64, 30};
  dru_of(soc) = {{1, 0}, 1e9, 64, 100, 1, 1};
  c7x_of(soc) = {{1, 0}, 1, 1e9, 64, 2, 8, 300, 10'000};
  mma_of(soc) = {.version = {1, 0},
                 .width = 64,
                 .arrays = 1,
                 .block_cycles = 56,
                 .row_cycles = 1,
                 .depthwise_row_cycles = 1,
                 .group_cycles = 40};
  soc.cpu = {"test", 2, 2e9, 2, 2, 4, 2, 1, 6, 4000, 250e-6};
  soc.driver = {.call_time = 300e-6};
  return soc;
}

Command on(Engine engine, Stage stage) { return {.queue = {engine}, .stages = {std::move(stage)}}; }

Stage relu(const Operand& from, const Operand& to) {
  Stage stage{{Op::relu}, {from}, {to}};
  stage.inputs[0].quant = stage.outputs[0].quant = {1, 0};
  return stage;
}

void expect_near(Picoseconds time, double nanoseconds, double tolerance) {
  BOOST_TEST(static_cast<double>(time) / kNs == nanoseconds,
             boost::test_tools::tolerance(tolerance));
}

void expect_same_as_untimed(Board& board, const Stream& stream) {
  BOOST_TEST((bytes_of(run_alone(board, stream).outputs[0]) ==
              bytes_of(execute_untimed(stream, {input_for(stream)})[0])));
}

}  // namespace

BOOST_AUTO_TEST_CASE(dru_latency_and_rate) {
  Board board(pinned_jacinto());
  const auto time = [&](Region from, int64_t bytes) {
    return duration(events_of(board, {on(Engine::dru, copy(from, kL2, bytes))})[0]);
  };
  BOOST_TEST(time(kL3, 64) == (100 + (20 + 30 + 1 + 20) + (20 + 10 + 1 + 20)) * kNs);
  // The first piece is read, and then the writes never stop.
  BOOST_TEST(time(kL3, 256 * kKiB) == (100 + (20 + 30 + 256 + 20) + (20 + 4096 + 20)) * kNs);
  expect_near(time(kInput, 448 * kKiB), 448 * kKiB / 11.2, 0.03);
}

BOOST_AUTO_TEST_CASE(edma_converts_at_its_lane_rate) {
  Board board(pinned_genio());
  constexpr int64_t kCount = 200'000;
  const Stage convert{{Op::convert},
                      {at(kInput, 0, {DataType::int8, {kCount}, {0.5F, 3}})},
                      {at(kOutput, 0, {DataType::fp32, {kCount}})}};
  const Stream stream = stream_of({on(Engine::edma, convert)});
  const Inference inference = run_alone(board, stream);
  const CommandEvent& event = inference.trace.commands[0];
  BOOST_TEST(event.compute == kCount / 4 * kNs);
  expect_near(duration(event), kCount / 4.0, 0.04);
  BOOST_TEST(event.ddr_write_bytes == 4 * kCount);
  const Tensor input = input_for(stream);
  std::vector<float> expected(kCount);
  for (int64_t i = 0; i < kCount; ++i)
    expected[i] = static_cast<float>(input.as<int8_t>()[i] - 3) / 2;
  BOOST_TEST(std::ranges::equal(expected, std::span(inference.outputs[0].as<float>(), kCount)));
}

BOOST_AUTO_TEST_CASE(dma_pieces_cover_any_layout) {
  Board board(load_soc("genio-720", {"interconnect.max_burst=256 B"}));
  std::mt19937 random(1);
  for (int round = 0; round < 60; ++round) {
    Dims shape(4), order{0, 1, 2, 3};
    for (int64_t& extent : shape) extent = 1 + static_cast<int64_t>(random() % 12);
    std::ranges::shuffle(order, random);
    Operand from = at(kInput, 6, {DataType::int16, shape});
    from.permute(order);
    if (round % 3 == 0) from.strides[random() % 4] = 0;
    Dims padded = from.shape;
    padded[3] += round % 4;
    Operand to = at(kOutput, 2, {DataType::int16, padded});
    to.slice(3, 0, from.shape[3]);
    expect_same_as_untimed(board, stream_of({on(Engine::edma, copy(from, to))}));
  }
}

BOOST_AUTO_TEST_CASE(a_command_sees_what_its_queue_wrote) {
  Board board(genio());
  for (const Engine engine : {Engine::edma, Engine::mdla, Engine::cpu}) {
    const Stream stream = stream_of(
        {on(engine, copy(kInput, kScratch, 50'000)), on(engine, copy(kScratch, kOutput, 50'000))});
    BOOST_TEST((bytes_of(run_alone(board, stream).outputs[0]) == bytes_of(input_for(stream))));
  }
}

BOOST_AUTO_TEST_CASE(c7x_and_mma_follow_their_formulas) {
  Board board(pinned_jacinto());
  const auto events = events_of(
      board,
      {on(Engine::c7x, {{Op::configure}}),
       on(Engine::c7x, relu(bytes_at(kL2, 0, 64 * kKiB), bytes_at(kL2, 64 * kKiB, 64 * kKiB))),
       on(Engine::c7x, convolution(kL2, kL2, kL2, {0, 4096, 8192}))});
  BOOST_TEST(duration(events[0]) == 10'000 * kNs);
  BOOST_TEST(events[1].compute == 2 * 1024 * kNs);
  BOOST_TEST(duration(events[1]) == (300 + 2 * 1024 + 10) * kNs);
  BOOST_TEST(events[2].compute == (56 + 64) * kNs);
  BOOST_TEST(duration(events[2]) == (300 + 56 + 64 + 10) * kNs);
  BOOST_TEST(events[2].sram_bytes == 3 * 4096);
}

BOOST_AUTO_TEST_CASE(dma_overlaps_compute_unless_it_waits) {
  Board board(pinned_jacinto());
  std::vector commands = {on(Engine::c7x, {{Op::configure}}),
                          on(Engine::dru, copy(kInput, kL2, 64 * kKiB))};
  auto events = events_of(board, commands);
  BOOST_TEST(events[1].start == events[0].start + 20 * kNs);
  BOOST_TEST(events[1].end < events[0].end);
  commands[0].signal = {0, 1};
  commands[1].waits = {{0, 1}};
  events = events_of(board, commands);
  BOOST_TEST(events[1].start == events[0].end + 20 * kNs);
}

BOOST_AUTO_TEST_CASE(arm_cores_follow_their_formula_and_pay_no_call) {
  Board board(pinned_jacinto());
  Stream stream = stream_of({on(Engine::cpu, convolution(kInput, kConstants, kOutput, {})),
                             on(Engine::cpu, {{Op::handover}})});
  const Trace alone = run_alone(board, stream).trace;
  BOOST_TEST(alone.commands[0].compute == 64 * 64 * 64 / (2 * 4 * 2) * kNs);
  BOOST_TEST(alone.commands[0].overhead == 2000 * kNs);
  expect_near(duration(alone.commands[0]), 2000 + 16'384, 0.03);
  BOOST_TEST(duration(alone.commands[1]) == 250'000 * kNs);
  BOOST_TEST(alone.latency == alone.commands[1].end);
  BOOST_TEST(alone.ddr.at(1).initiator == "cpu0");
  BOOST_TEST(alone.ddr.at(1).read_bytes == 8192);
  BOOST_TEST(alone.commands[0].start < 1000 * kNs);

  stream.commands.push_back({{Engine::dru}});
  const Trace offloaded = run_alone(board, stream).trace;
  BOOST_TEST(offloaded.commands[0].start > 150'000 * kNs);
  BOOST_TEST(offloaded.latency == offloaded.commands[1].end + 150'000 * kNs);
}

BOOST_AUTO_TEST_CASE(engines_contend_for_ddr) {
  Board board(pinned_jacinto());
  const Command dru = on(Engine::dru, copy(kInput, kL3, 2 * kMiB));
  const Picoseconds alone = duration(events_of(board, {dru})[0]);
  const auto shared = events_of(board, {dru, on(Engine::cpu, copy(kConstants, kOutput, 2 * kMiB))});
  expect_near(duration(shared[0]), 2.0 * static_cast<double>(alone) / kNs, 0.05);
}

BOOST_AUTO_TEST_CASE(mdla_hides_loads_and_keeps_weights) {
  Board board(pinned_genio());
  std::vector<Command> commands;
  for (int64_t tile = 0; tile < 4; ++tile) {
    commands.push_back(
        on(Engine::mdla, convolution(kL1, kL1, kL1, {(1 + tile) * 4096, 0, (8 + tile) * 4096})));
  }
  const auto events = events_of(board, commands);
  constexpr int64_t kCycles = 140 + 64 * 64 * 64 / 256;
  BOOST_TEST(duration(events[0]) == ((40 + 10 + 128 + 40) + kCycles + (40 + 10 + 40)) * kNs);
  BOOST_TEST(events[0].sram_bytes == 3 * 4096);
  for (size_t tile = 1; tile < events.size(); ++tile) {
    BOOST_TEST(events[tile].end - events[tile - 1].end == kCycles * kNs);
    BOOST_TEST(events[tile].sram_bytes == 2 * 4096);
  }
  // Two halves: the third tile loads only once the first is computed.
  BOOST_TEST(events[2].start == events[0].end - (40 + 10 + 40) * kNs);

  for (int64_t tile = 0; tile < 4; ++tile) {
    commands[tile].stages = {
        convolution(kInput, kConstants, kOutput, {tile * 4096, 0, tile * 4096})};
  }
  expect_same_as_untimed(board, stream_of(commands));
}

BOOST_AUTO_TEST_CASE(mdla_runs_a_command_over_half_its_buffer_alone) {
  SocConfig soc = pinned_genio();
  mdla_of(soc).buffer_banks = 16;
  mdla_of(soc).bank_size = 4096;
  Board board(soc);
  for (const int64_t bytes : {32 * kKiB, 32 * kKiB + 1}) {
    const auto events = events_of(board, {on(Engine::mdla, copy(kInput, kScratch, bytes)),
                                          on(Engine::mdla, copy(kConstants, kOutput, 64))});
    const bool overlaps = events[1].start < events[0].start + events[0].compute;
    BOOST_TEST(overlaps == (bytes == 32 * kKiB));
  }
}

BOOST_AUTO_TEST_CASE(mdla_reloads_what_may_have_changed) {
  Board board(genio());
  const Operand x = bytes_at(kScratch, 0, 4096);
  Stage doubling = relu(x, x);
  doubling.op = Op::add;
  doubling.inputs.push_back(doubling.inputs[0]);
  Command first = on(Engine::mdla, copy(x, bytes_at(kOutput, 0, 4096)));
  Command rewrite = on(Engine::edma, copy(kConstants, kScratch, 4096));
  Command second = on(Engine::mdla, copy(x, bytes_at(kOutput, 4096, 4096)));
  rewrite.waits = {first.signal.emplace(SemaphoreValue{0, 1})};
  second.waits = {rewrite.signal.emplace(SemaphoreValue{1, 1})};
  expect_same_as_untimed(
      board, stream_of({on(Engine::mdla, copy(kInput, kScratch, 4096)), on(Engine::mdla, doubling),
                        on(Engine::mdla, doubling), first, rewrite, second}));
}

BOOST_AUTO_TEST_CASE(mdla_loads_a_repeated_value_once) {
  Board board(genio());
  Operand row = bytes_at(kInput, 0, 64);
  row.broadcast({100, 64});
  const auto events = events_of(board, {on(Engine::mdla, copy(row, at(kOutput, 0, row.type())))});
  BOOST_TEST(events[0].ddr_read_bytes == 64);
  BOOST_TEST(events[0].ddr_write_bytes == 6400);
}

}  // namespace npusim
