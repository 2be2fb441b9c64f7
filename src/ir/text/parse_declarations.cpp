#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "ir/limits.hpp"
#include "ir/matrix_unit.hpp"
#include "ir/text/parser.hpp"
#include "ir/text/spelling.hpp"

namespace cellwise::ir::text {
namespace {

constexpr Interval kLaneCounts{1, 4096};
constexpr Interval kPositive{1, 1 << 30};
constexpr Interval kNatural{.low = 0};
/// What the compiler adds may have more than the four of a user's vectors.
constexpr int kMostComponents = 12;

/// Takes a word such as `f32x8` apart. `name_of` gives nothing for a number that is no enumerator.
template <typename Enum>
std::pair<Enum, int> with_count(const Scanner& in, std::string_view word, const auto& name_of,
                                Interval counts) {
  const std::size_t cross = word.find('x');
  for (int i = 0; i <= std::numeric_limits<std::uint8_t>::max() && !word.empty(); ++i) {
    if (name_of(static_cast<Enum>(i)) != word.substr(0, cross) || cross == 0) continue;
    return {static_cast<Enum>(i),
            cross == std::string_view::npos ? 1 : in.integer(word.substr(cross + 1), counts)};
  }
  in.fail(fmt::format("there is no type '{}'", word));
}

class DeclarationParser {
 public:
  explicit DeclarationParser(Scanner& in) : in_(in) {}

  Declarations run() {
    signature();
    while (declaration()) in_.end_line();
    return std::move(result_);
  }

 private:
  Element element(int most = kMostComponents) {
    const auto name = [](Storage storage) { return name_of(storage); };
    const auto [storage, components] = with_count<Storage>(in_, in_.take(), name, {1, most});
    return {storage, components};
  }

  /// Items with commas between them, in parentheses.
  void list(const auto& item) {
    in_.expect("(");
    if (in_.accept(")")) return;
    do item();
    while (in_.accept(","));
    in_.expect(")");
  }

  void signature() {
    result_.scheduled = in_.accept("program");
    if (!result_.scheduled && !in_.accept("cell")) in_.fail_expecting("'cell' or 'program'");
    result_.name = in_.at_string() ? in_.take_string() : std::string(in_.take());
    list([&] { parameter(); });
    in_.expect("->");
    if (!in_.accept("void")) {
      do output();
      while (in_.accept(","));
    }
    for (const MathMode mode : {MathMode::Strict, MathMode::Fast}) {
      if (in_.accept(word_for(mode))) result_.math = mode;
    }
    in_.expect("{");
    in_.end_line();
  }

  void output() {
    Output& added = result_.outputs.emplace_back(element());
    if (!in_.accept("[")) return;
    added.count = in_.take_integer({1, kMaxElementsOfCell});
    in_.expect("]");
    added.is_planar = in_.accept("planar");
  }

  /// The enumerator whose word comes next, or else the first.
  template <typename Enum>
  void optional_word(Enum& value, const auto& words) {
    const auto found = std::find(words.begin() + 1, words.end(), in_.peek());
    if (found != words.end() && in_.accept(*found))
      value = static_cast<Enum>(found - words.begin());
  }

  void parameter() {
    constexpr int kMaxRank = 8;
    Parameter& added = result_.parameters.emplace_back();
    const std::string_view label = in_.take();
    added.name = in_.at_string() ? in_.take_string() : std::string(label);
    if (const std::string wanted = parameter_labels(result_).back(); label != wanted) {
      in_.fail(fmt::format("this parameter must be written {} {}", wanted, quoted(added.name)));
    }
    in_.expect(":");
    added.element = element();
    for (; added.rank < kMaxRank && in_.accept("["); ++added.rank) in_.expect("]");
    if (std::ranges::count(kBoundaryWords, in_.peek()) > 0) {
      added.boundary = static_cast<Boundary>(in_.take_choice(kBoundaryWords, "a boundary rule"));
    }
    optional_word(added.role, kUseWords);
    optional_word(added.addressing, kAddressingWords);
    added.wide = in_.accept("wide");
  }

  bool declaration() {
    if (in_.accept("stoppable")) {
      result_.stoppable = true;
    } else if (in_.accept("long_outputs")) {
      result_.has_long_outputs = true;
    } else if (in_.accept("owns_accumulators")) {
      result_.owns_accumulators = true;
    } else if (in_.accept("whole_numbers")) {
      result_.has_whole_numbers = true;
    } else if (in_.accept("double_precision")) {
      result_.precision = Precision::Double;
    } else if (in_.accept("confined_to_floats")) {
      result_.confined_to_floats = true;
    } else if (in_.accept("work_group")) {
      result_.group.threads = extent("threads");
      result_.group.cells = extent("cells");
    } else if (in_.accept("row_length")) {
      result_.group.row_length = in_.take_integer(kPositive);
    } else if (in_.accept("most_at_once")) {
      result_.group.most_at_once = in_.take_integer(kPositive);
    } else if (in_.accept("table")) {
      table();
    } else if (numbered('@', result_.buffers.size())) {
      buffer();
    } else if (numbered('!', result_.fault_sites.size())) {
      result_.fault_sites.push_back({in_.take_string()});
    } else if (numbered('&', result_.natives.size())) {
      native();
    } else {
      return false;
    }
    return true;
  }

  bool numbered(char sigil, std::size_t next) {
    if (!in_.peek().starts_with(sigil)) return false;
    in_.expect(fmt::format("{}{}", sigil, next));
    in_.expect(":");
    return true;
  }

  Extent3 extent(std::string_view name) {
    in_.expect(name);
    in_.expect("=");
    Extent3 result{1, 1, 1};
    std::ranges::copy(in_.integers(in_.take(), 'x', 3, {.low = 1}), result.begin());
    return result;
  }

  void table() {
    const std::vector<std::string> labels = parameter_labels(result_);
    const auto found = std::ranges::find(labels, in_.take());
    if (found == labels.end()) in_.fail("there is no such parameter");
    while (!in_.at_line_end()) {
      result_.parameters[found - labels.begin()].table.push_back(in_.take_integer());
    }
  }

  void buffer() {
    Buffer& added = result_.buffers.emplace_back();
    added.role = static_cast<Buffer::Role>(in_.take_choice(kRoleWords, "a buffer's role"));
    const bool is_bound = added.role == Buffer::Role::Input || added.role == Buffer::Role::Output;
    (is_bound ? added.index : added.length) = in_.take_integer(is_bound ? kNatural : kPositive);
    in_.expect("of");
    const Element stored = element(matrix::kChunk);
    added.storage = stored.storage;
    added.width = stored.components;
    added.texel_relative = in_.accept("texel_relative");
  }

  void native() {
    NativeFunction& added = result_.natives.emplace_back();
    if (!in_.accept("glsl")) {
      in_.expect("wgsl");
      added.language = NativeFunction::Language::Wgsl;
    }
    added.name = in_.take_string();
    list([&] { added.parameters.push_back(parse_type(in_, in_.take())); });
    in_.expect("->");
    added.result = parse_type(in_, in_.take());
    added.source = in_.take_string();
  }

  Scanner& in_;
  Declarations result_;
};

}  // namespace

Declarations parse_declarations(Scanner& scanner) { return DeclarationParser(scanner).run(); }

Type parse_type(const Scanner& scanner, std::string_view word) {
  const auto name = [](Scalar scalar) { return scalar == Scalar::Void ? "" : info(scalar).name; };
  const auto [scalar, lanes] = with_count<Scalar>(scanner, word, name, kLaneCounts);
  return {scalar, lanes};
}

}  // namespace cellwise::ir::text
