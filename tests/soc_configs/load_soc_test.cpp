#include <boost/test/unit_test.hpp>

#include "models/genio/config.h"
#include "models/jacinto/config.h"
#include "soc_configs/loader/soc_config.h"
#include "tests/common/scratch.h"

namespace npusim {

BOOST_AUTO_TEST_CASE(shipped_socs_give_their_data_sheet_rates) {
  const SocConfig ti = load_soc("TDA4VM");
  BOOST_TEST(ti.ddr.peak_bandwidth() == 17.064e9, boost::test_tools::tolerance(1e-6));
  BOOST_TEST(ti.l2.value().size == 448 * 1024);
  const MdlaConfig mdla = load_soc("G720").section<MdlaConfig>("mdla");
  BOOST_TEST(2 * mdla.int8_macs * mdla.clock == 9e12, boost::test_tools::tolerance(0.01));
}

BOOST_AUTO_TEST_CASE(every_shipped_figure_has_a_source) {
  for (const std::string& name : shipped_socs()) {
    for (const Figure& figure : load_soc(name).figures) {
      BOOST_TEST(!figure.source.empty(), name << " " << figure.key);
    }
  }
}

BOOST_FIXTURE_TEST_CASE(a_file_extends_a_shipped_soc_and_set_wins, Scratch) {
  const std::string path =
      write("my.yaml", "\xEF\xBB\xBFversion: 1\r\nextends: j721e\r\n\r\nL2:\r\n  Size: 1 mib\r\n");
  BOOST_TEST(load_soc(path).l2.value().size == 1 << 20);
  BOOST_TEST(load_soc(path).section<MmaConfig>("mma").width == 64);
  BOOST_TEST(load_soc(path, {"l2.size = 64KiB"}).l2.value().size == 1 << 16);
}

BOOST_FIXTURE_TEST_CASE(mistakes_name_the_line_and_the_nearest_choice, Scratch) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"l2:\n  sise: 1 MiB\n", "my.yaml:4", "'l2.size'"},
      {"l2:\n  size: 12\n", "my.yaml:4", "KiB"},
      {"l2:\n  size: 1 B\n", "my.yaml:4", "nearest valid value is 1 KiB"},
      {"ddr:\n  page_size: 3500 B\n", "my.yaml:4", "nearest valid value is 4 KiB"},
      {"l1:\n  size: 1 MiB\n", "my.yaml:4", "does not go with"},
  };
  for (const auto& item : cases) {
    const std::string path = write("my.yaml", "version: 1\nextends: tda4vm\n" + item[0]);
    const std::string said = complaint([&] { load_soc(path); });
    BOOST_TEST(mentions(said, item[1]), said);
    BOOST_TEST(mentions(said, item[2]), said);
  }
}

BOOST_FIXTURE_TEST_CASE(a_missing_key_is_named, Scratch) {
  const std::string path = write("my.yaml", "version: 1\nc7x:\n  cores: 1\n");
  BOOST_TEST(mentions(complaint([&] { load_soc(path); }), "'ddr.standard' is missing"));
}

BOOST_FIXTURE_TEST_CASE(a_key_that_is_left_out_takes_its_default, Scratch) {
  std::string text = "version: 1\n", section;
  for (const Figure& figure : load_soc("tda4vm").figures) {
    if (figure.key == "mma.arrays" || figure.key.starts_with("validation.")) continue;
    const size_t dot = figure.key.find('.');
    if (section != figure.key.substr(0, dot)) text += (section = figure.key.substr(0, dot)) + ":\n";
    text += "  " + figure.key.substr(dot + 1) + ": \"" + figure.value + "\"\n";
  }
  const SocConfig soc = load_soc(write("my.yaml", text));
  BOOST_TEST(mma_of(soc).arrays == 1);
  BOOST_TEST(!soc.validation.measured);
}

BOOST_FIXTURE_TEST_CASE(circles_and_alias_bombs_are_refused, Scratch) {
  const std::string circle = write("a.yaml", "version: 1\nextends: a.yaml\n");
  BOOST_TEST(mentions(complaint([&] { load_soc(circle); }), "circle"));
  std::string text = "version: 1\na0: &a0 [x, x]\n";
  for (int level = 1; level < 12; ++level) {
    text += "a" + std::to_string(level) + ": &a" + std::to_string(level) + " [x";
    for (int copy = 0; copy < 9; ++copy) text += ", *a" + std::to_string(level - 1);
    text += "]\n";
  }
  const std::string bomb = write("b.yaml", text);
  BOOST_TEST(mentions(complaint([&] { load_soc(bomb); }), "limit-exceeded"));
}

}  // namespace npusim
