#include "frontend/common/diagnostics.hpp"

#include <gmock/gmock.h>

#include "cellwise/error.hpp"

namespace cellwise::frontend {
namespace {

using testing::StrEq;
using testing::ThrowsMessage;

Span find_span(const Source& source, std::string_view text) {
  const std::size_t begin = source.text.find(text);
  return Locator(source).span(begin, begin + text.size());
}

TEST(Locator, CountsEveryKindOfLineEnding) {
  const Source source{"k.py", "a\nb\r\nc\rd"};
  Locator locator(source);
  EXPECT_EQ(locate(locator.span(0, 1)), "k.py:1:1");
  EXPECT_EQ(locate(locator.span(2, 3)), "k.py:2:1");
  EXPECT_EQ(locate(locator.span(5, 6)), "k.py:3:1");
  EXPECT_EQ(locate(locator.span(7, 8)), "k.py:4:1");
}

TEST(Locator, CountsCharactersAndSkipsTheByteOrderMark) {
  const Source source{"k.py", std::string(kByteOrderMark) + "é = x"};
  EXPECT_EQ(locate(find_span(source, "x")), "k.py:1:5");
}

TEST(Diagnostics, ShowTheLineWithACaretAndTheFix) {
  const Source source{"k.py", "def f(a):\n\treturn é + totl\n"};
  EXPECT_THAT([&] { refuse(find_span(source, "totl"), "no such name", "Check it."); },
              ThrowsMessage<CompileError>(StrEq("k.py:2:13: no such name\n"
                                                "   return é + totl\n"
                                                "              ^~~~\n"
                                                "Check it.")));
}

TEST(Diagnostics, QuoteOnlyTheFirstLine) {
  const Source source{"k.py", "f(a,\n  b)"};
  EXPECT_EQ(quote(find_span(source, "f(a")), "'f(a'");
  EXPECT_EQ(quote(find_span(source, source.text)), "'f(a,...'");
}

TEST(Diagnostics, SuggestOnlyANameThatIsNear) {
  EXPECT_EQ(suggest("totl", {"row", "total"}, "none"), "Did you mean 'total'?");
  EXPECT_EQ(suggest("weight", {"row", "total"}, "none"), "none");
}

}  // namespace
}  // namespace cellwise::frontend
