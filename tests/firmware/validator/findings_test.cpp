#include <boost/test/unit_test.hpp>
#include <cstring>

#include "models/genio/config.h"
#include "tests/firmware/validator/streams.h"

namespace npusim {
namespace {

std::string codes_on(Queue queue, std::vector<Stage> stages) {
  return codes_of({{queue, {}, {}, std::move(stages)}});
}

}  // namespace

BOOST_AUTO_TEST_CASE(each_rule_has_its_code) {
  BOOST_TEST(codes_on(kDma, {copy(kInput, kL1)}) == "");
  BOOST_TEST(codes_on({Engine::mma}, {copy(kL1, kL1)}) == "mma-not-addressable");
  BOOST_TEST(codes_on(kCpu, {copy(kL1, kConstants)}) == "unreachable read-only");
  BOOST_TEST(codes_on(kDma, {fill(run_of(kL1, 4032))}) == "");
  BOOST_TEST(codes_on(kDma, {fill(run_of(kL1, 4033))}) == "out-of-range");
  BOOST_TEST(codes_on(kDma, {fill(strided(kL1, 2, {4}, {4}, DataType::fp32))}) == "misaligned");
  BOOST_TEST(codes_on(kDma, {fill(strided(kL1, 0, {4}, {6}, DataType::fp32))}) == "misaligned");
  BOOST_TEST(codes_on(kDma, {fill(strided(kL1, 0, {4}, {int64_t{1} << 62}))}) == "bad-command");
  BOOST_TEST(codes_on({Engine::mdla, 1}, {}) == "bad-command");
  BOOST_TEST(codes_on(kDma, {{{Op::configure}}}) == "bad-command");

  std::vector<Stage> fills;
  for (int64_t stage = 0; stage < 9; ++stage) {
    BOOST_TEST(codes_on(kMdla, fills) == "");
    fills.push_back(fill(run_of(kL1, 64 * stage)));
  }
  BOOST_TEST(codes_on(kMdla, fills) == "bad-command");

  const int64_t buffer = mdla_of(genio()).buffer_banks * mdla_of(genio()).bank_size;
  for (const int64_t bytes : {buffer, buffer + 1}) {
    BOOST_TEST(
        codes_on(kMdla, {copy(strided(kInput, 0, {bytes}, {0}), run_of(kScratch, 0, bytes))}) ==
        (bytes == buffer ? "" : "bad-command"));
  }
}

BOOST_AUTO_TEST_CASE(a_command_overlaps_itself_only_in_place) {
  BOOST_TEST(codes_on(kDma, {copy(kState, kState)}) == "");
  BOOST_TEST(codes_on(kDma, {copy(run_of(kState), run_of(kState, 1))}) == "bad-command");
  BOOST_TEST(codes_on(kDma, {copy(kInput, kState), copy(kState, kL1)}) == "bad-command");
  BOOST_TEST(codes_on(kDma, {copy(strided(kState, 0, {32}, {2}), strided(kState, 1, {32}, {2}))}) ==
             "");
  BOOST_TEST(codes_on(kDma, {fill(strided(kL1, 0, {2}, {0}))}) == "bad-command");
}

BOOST_AUTO_TEST_CASE(only_loaded_or_written_bytes_may_be_read) {
  for (const Region region : {kInput, kConstants, kState}) {
    const Diagnostics found =
        validate(stream_of({{kDma, {}, {}, {copy(run_of(region, 8), run_of(kL1))}}}), genio());
    BOOST_REQUIRE(found.size() == 1);
    BOOST_TEST(found[0].code == "uninitialized-read");
    BOOST_TEST((found[0].bytes.value().begin == 64 && found[0].bytes.value().end == 72));
  }
  Stream stream = stream_of({{kDma, {}, {}, {fill(strided(kOutput, 0, {32}, {2}))}}});
  stream.outputs = stream.inputs;
  BOOST_TEST(codes_of(stream) == "output-not-written");
  stream.commands.push_back({kCpu, {}, {}, {fill(strided(kOutput, 1, {32}, {2}))}});
  BOOST_TEST(codes_of(stream) == "");
}

BOOST_AUTO_TEST_CASE(a_race_names_both_commands_the_bytes_and_the_fix) {
  Stream stream = stream_of({{kDma, {}, {{0, 7}}, {copy(kInput, kL1)}},
                             {kMdla, {}, {}, {copy(run_of(kL1, 16, 8), run_of(kScratch, 0, 8))}}});
  stream.buffers = {{"tile", kL1, 0, 64}};
  stream.layers = {{"conv"}};
  stream.sources = {{-1, 3}, {0, 0}};
  const Diagnostics found = validate(stream, genio());
  BOOST_REQUIRE(found.size() == 1);
  BOOST_TEST(found[0].message ==
             "command 1 (mdla0, layer conv) may read bytes 16 to 23 of l1 (buffer tile) before "
             "command 0 (edma0, line 3) has written there");
  BOOST_TEST(found[0].fix == "make command 1 wait for a to reach 7");
  BOOST_TEST((found[0].commands.at(0).layer == "conv" && found[0].commands.at(1).line == 3));
}

BOOST_AUTO_TEST_CASE(races_follow_happens_before) {
  const Command write{kDma, {}, {{0, 1}}, {copy(kInput, kScratch)}};
  const Command read{kMdla, {}, {}, {copy(kScratch, kL1)}};
  BOOST_TEST(codes_of({write, read, read}) == "race-raw");
  BOOST_TEST(codes_of({read, write}) == "race-raw");
  BOOST_TEST(codes_of({write, {kCpu, {}, {}, write.stages}}) == "race-waw");
  BOOST_TEST(codes_of({{kMdla, {}, {}, {copy(kState, kL1)}},
                       {kDma, {}, {}, {copy(kInput, kState)}}}) == "race-war");
  const Command relay{kCpu, {{0, 1}}, {{1, 5}}};
  BOOST_TEST(codes_of({{kMdla, {{1, 2}}}, read, relay, write}) == "");
}

BOOST_AUTO_TEST_CASE(a_wrong_semaphore_gives_one_finding) {
  const Stage load = copy(kInput, kL1), use = copy(kL1, kScratch);
  BOOST_TEST(codes_of({{kDma, {}, {{0, 1}}, {load}}, {kMdla, {{0, 2}}, {}, {use}}}) ==
             "wait-never-signaled");
  BOOST_TEST(codes_of({{kMdla, {{0, 1}}, {}, {use}}, {kDma, {}, {}, {load}}}) ==
             "wait-never-signaled");
  BOOST_TEST(codes_of({{kDma, {}, {{0, 2}}}, {kDma, {}, {{0, 1}}}}) == "bad-signal");
  BOOST_TEST(codes_of({{kDma, {}, {{0, 1}}}, {kCpu, {}, {{0, 2}}}}) == "bad-signal");
  BOOST_TEST(codes_of({{kDma, {{0, 1}}, {{0, 1}}}}) == "deadlock");

  const Diagnostics found = validate(stream_of({{kCpu, {{1, 1}}},
                                                {kMdla, {{0, 1}}, {{1, 1}}, {use}},
                                                {kDma, {{1, 1}}},
                                                {kDma, {}, {{0, 1}}, {load}}}),
                                     genio());
  BOOST_REQUIRE(found.size() == 1);
  BOOST_TEST(
      found[0].message ==
      "command 1 (mdla0) waits for a to reach 1, which command 3 (edma0) signals only after "
      "command 2; command 2 (edma0) waits for b to reach 1, which command 1 (mdla0) signals");
}

BOOST_AUTO_TEST_CASE(a_wait_is_needless_if_nothing_is_shared) {
  const auto next_load = [](int64_t offset) {
    return codes_of({{kDma, {}, {{0, 1}}, {copy(kInput, kL1)}},
                     {kMdla, {{0, 1}}, {{1, 1}}, {copy(kL1, kScratch)}},
                     {kDma, {{1, 1}}, {}, {copy(run_of(kInput), run_of(kL1, offset))}}});
  };
  BOOST_TEST(next_load(63) == "");
  BOOST_TEST(next_load(64) == "needless-wait");
  // The DMA only relays the Arm cores' signal.
  BOOST_TEST(codes_of({{kCpu, {}, {{0, 1}}, {copy(kInput, kScratch)}},
                       {kDma, {{0, 1}}, {{1, 1}}, {copy(kScratch, kL1)}},
                       {kMdla, {{1, 1}}, {}, {copy(kScratch, kOutput)}}}) == "");
}

BOOST_AUTO_TEST_CASE(weight_scales_are_traced_to_the_constants) {
  const auto scales_at = [](Region region, int64_t offset, int64_t stride = 4) {
    return strided(region, offset, {2}, {stride}, DataType::fp32);
  };
  const auto codes_with = [](const Operand& scales, std::vector<Stage> loads) {
    Stage product{
        {Op::fully_connected},
        {strided(kInput, 0, {1, 4}, {4, 1}), strided(kConstants, 32, {2, 4}, {4, 1}), {}, scales},
        {strided(kScratch, 0, {1, 2}, {2, 1})}};
    product.inputs[kData].quant = product.inputs[kWeights].quant =
        product.outputs[0].quant = {1, 0};
    Stream stream = stream_of({{kMdla, {}, {}, std::move(loads)}, {kMdla, {}, {}, {product}}});
    const std::array values{0.5F, 0.25F, -1.0F};
    std::memcpy(stream.constants.data(), values.data(), sizeof(values));
    return codes_of(stream);
  };
  const Operand staged = scales_at(kL1, 0);
  BOOST_TEST(codes_with(scales_at(kConstants, 0), {}) == "");
  BOOST_TEST(codes_with(scales_at(kConstants, 4), {}) == "bad-values");
  BOOST_TEST(codes_with(staged, {copy(kConstants, kL1)}) == "");
  BOOST_TEST(codes_with(staged, {copy(scales_at(kConstants, 0, 8), staged)}) == "bad-values");
  BOOST_TEST(codes_with(staged, {copy(scales_at(kInput, 0), staged)}) == "");
  BOOST_TEST(codes_with(staged, {copy(kInput, kL1)}) == "bad-values");
}

BOOST_AUTO_TEST_CASE(repeats_of_a_code_are_counted) {
  const Diagnostics found =
      validate(stream_of({50, {kDma, {}, {}, {fill(run_of(kInput))}}}), genio());
  BOOST_TEST(found.size() == 21);
  BOOST_TEST(found.back().message == "30 more of read-only are not shown");
}

BOOST_AUTO_TEST_CASE(huge_extents_end) {
  const int64_t half = int64_t{1} << 30;
  const Command everything{kDma, {}, {{0, 1}}, {fill(run_of(kScratch, 0, 2 * half))}};
  const Command even{kDma, {}, {}, {fill(strided(kScratch, 0, {half}, {2}))}};
  const Command odd{kCpu, {{0, 1}}, {}, {fill(strided(kScratch, 1, {half}, {2}))}};
  BOOST_TEST(codes_of({everything, even, odd}) == "");
  BOOST_TEST(codes_of({even}) == "too-complex");
}

// Compared pair by pair, these would exhaust the budget.
BOOST_AUTO_TEST_CASE(many_interleaved_columns_stay_within_the_budget) {
  constexpr int64_t kColumns = 40'000;
  std::vector<Command> commands;
  for (int64_t column = 0; column < kColumns; ++column) {
    commands.push_back({column % 2 == 0 ? kDma : kCpu,
                        {},
                        {},
                        {fill(strided(kScratch, column, {4}, {kColumns}))}});
  }
  BOOST_TEST(codes_of(commands) == "");
}

}  // namespace npusim
