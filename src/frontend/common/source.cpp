#include "frontend/common/source.hpp"

namespace cellwise::frontend {

Locator::Locator(const Source& source) : last_{&source} {
  if (source.text.starts_with(kByteOrderMark)) last_.begin = kByteOrderMark.size();
}

Span Locator::span(std::size_t begin, std::size_t end) {
  const std::string& text = last_.source->text;
  for (std::size_t& i = last_.begin; i < begin; ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n')) {
      ++last_.line;
      last_.column = 1;
    } else if (!continues_character(text[i])) {
      ++last_.column;
    }
  }
  last_.end = end;
  return last_;
}

}  // namespace cellwise::frontend
