// The MMA against the cycle counts in the data sheet of TI's MMALIB 9.0, for a J721S2.

#include "models/jacinto/c7x_cycles.h"
#include "tests/host/driver/streams.h"

namespace npusim {
namespace {

Operand in_l2(DataType dtype, const Dims& shape) { return at(kL2, 0, {dtype, shape, {1, 0}}); }

Stage window_kernel(const Dims& in, int64_t kernel, int64_t stride, const Dims& out) {
  return {{Op::conv, Attributes().set("strides", Dims{stride, stride})},
          {in_l2(DataType::int8, in), in_l2(DataType::int8, {out[3], kernel, kernel, in[3]})},
          {in_l2(DataType::int8, out)}};
}

Stage matrix_kernel(int64_t m, int64_t k, int64_t n, DataType dtype = DataType::int8) {
  return {
      {Op::fully_connected}, {in_l2(dtype, {m, k}), in_l2(dtype, {n, k})}, {in_l2(dtype, {m, n})}};
}

}  // namespace

BOOST_AUTO_TEST_CASE(the_mma_takes_as_long_as_the_vendors_kernels) {
  Stage accumulating = matrix_kernel(65, 257, 257);
  accumulating.inputs.resize(kPartial + 1);
  accumulating.inputs[kPartial] = in_l2(DataType::int32, {65, 257});
  const std::vector<std::pair<Stage, double>> published = {
      {window_kernel({1, 12, 64, 256}, 3, 1, {1, 10, 64, 64}), 25261},
      {window_kernel({1, 20, 64, 64}, 5, 1, {1, 16, 64, 64}), 27441},
      {window_kernel({1, 4, 256, 64}, 1, 1, {1, 4, 256, 128}), 2657},
      {window_kernel({1, 18, 128, 12}, 5, 2, {1, 9, 64, 64}), 3516},
      {matrix_kernel(64, 1280, 128), 3214},
      {matrix_kernel(64, 1280, 32, DataType::int16), 3110},
      {matrix_kernel(255, 255, 255), 4521},
      {matrix_kernel(2048, 64, 64), 2306},
      {accumulating, 5190}};
  const MmaConfig mma = load_soc("am68a").section<MmaConfig>("mma");
  for (const auto& [kernel, cycles] : published) {
    const double ratio = static_cast<double>(mma_cycles(kernel, mma)) / cycles;
    BOOST_TEST_MESSAGE(cycles << " cycles: " << ratio);
    BOOST_TEST(std::abs(ratio - 1) <= 0.15, cycles << " cycles: " << ratio);
  }
}

}  // namespace npusim
