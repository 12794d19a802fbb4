#include "cli/console.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>

#include "cli/progress.hpp"
#include "support/temporary_folder.hpp"

#include "base/text.hpp"

namespace sonotile::core {
namespace {

class ConsoleOnFiles : public ::testing::Test {
 protected:
  ~ConsoleOnFiles() override {
    close(out);
    close(err);
  }

  testing::TemporaryFolder folder;
  int out = open(folder.write("out", "").c_str(), O_WRONLY);
  int err = open(folder.write("err", "").c_str(), O_WRONLY);
  Console console{1, out, err};
};

TEST(Printable, KeepsTextInAnyScript) {
  EXPECT_EQ(printable("é 模拟 🌊 %s {}"), "é 模拟 🌊 %s {}");
  EXPECT_EQ(printable(R"(a "b" \c\)"), R"(a "b" \c\)");
}

TEST(Printable, EscapesControlsAndInvalidUtf8) {
  EXPECT_EQ(printable("a\n\r\033\177"), R"(a\n\r\x1b\x7f)");
  EXPECT_EQ(printable("\xc2\x9b"), R"(\x9b)");
  EXPECT_EQ(printable("\xe2\x80\xa8"), "\\u2028");
  EXPECT_EQ(printable("\xe0\x80\xaf"), R"(\xe0\x80\xaf)");
  EXPECT_EQ(printable("\xed\xa0\x80"), R"(\xed\xa0\x80)");
  EXPECT_EQ(printable("\xf4\x90\x80\x80"), R"(\xf4\x90\x80\x80)");
  EXPECT_EQ(printable("\xe6\xa8"), R"(\xe6\xa8)");
}

TEST(Printable, KeepsBothEndsOfALongText) {
  const std::string line = printable("start" + std::string(100000, 'x') + "end");
  EXPECT_LT(line.size(), 2100U);
  EXPECT_TRUE(line.starts_with("start") && line.ends_with("end"));
}

TEST_F(ConsoleOnFiles, EachKindOfLineGoesToItsStream) {
  console.log("always");
  console.log("detail", 1);
  console.log("too much", 2);
  console.warn("odd");
  console.error("two\nlines");
  EXPECT_EQ(folder.read("out"), "always\ndetail\n");
  EXPECT_EQ(folder.read("err"), "sonotile: warning: odd\nsonotile: error: two\\nlines\n");
  EXPECT_EQ(console.warnings(), std::vector<std::string>{"odd"});
}

TEST_F(ConsoleOnFiles, WarningsMoveToStdoutBeforeAPipeWouldFillAndNoneIsLost) {
  for (int i = 0; i < 5000; ++i) console.warn("odd");
  EXPECT_LE(folder.read("err").size(), 16384U);
  EXPECT_EQ(std::ranges::count(folder.read("out") + folder.read("err"), '\n'), 5000);
}

TEST_F(ConsoleOnFiles, ProgressGivesALineForEachIntervalWithTheTimeLeft) {
  Progress progress(console, 200, 25);
  for (const Index step : {0, 49, 50, 51, 160, 199, 200, 200}) {
    progress.update(step, 30.0 * static_cast<double>(step));
  }
  EXPECT_EQ(folder.read("out"),
            " 25%  step 50 of 200, 1 h 15 min left\n"
            " 80%  step 160 of 200, 20 min 00 s left\n"
            "100%  step 200 of 200, 0.0 s left\n");
}

}  // namespace
}  // namespace sonotile::core
