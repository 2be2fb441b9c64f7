#include "frontend/js/script.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cellwise/error.hpp"
#include "frontend/js/lower/lowering.hpp"
#include "frontend/js/syntax/parser.hpp"
#include "frontend/js/syntax/scopes.hpp"

namespace cellwise::js {
namespace {

/// In a loop such as `a = b; b = c; c = d`, a type moves along by one variable in each attempt.
/// This bounds the length of such a chain.
constexpr int kMaxAttempts = 32;

/// The Declarator of the last function.
const Node& find_kernel(const Source& source, const std::vector<Node*>& declarations) {
  const Node* last = nullptr;
  for (const Node* declaration : declarations) {
    for (const Node* declarator : declaration->children) {
      const Node* value = declarator->children[1];
      if (value != nullptr && value->is_function()) last = declarator;
    }
  }
  if (last == nullptr) {
    refuse({&source}, "there is no function here",
           "A kernel is a function, such as 'function (a) { return a[this.thread.x]; }'.");
  }
  return *last;
}

std::vector<std::string> name_parameters(const Node& kernel) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i + 1 < kernel.children.size(); ++i) {
    const Node& parameter = kernel[i].kind == Kind::Assign ? kernel[i][0] : kernel[i];
    if (parameter.kind == Kind::Spread) {
      refuse(parameter.span, "a kernel takes a fixed number of arguments", "Name each of them.");
    }
    names.push_back(parameter.kind == Kind::Name ? parameter.text : fmt::format("#{}", i + 1));
  }
  return names;
}

void check_argument_count(const Program& program, std::size_t given) {
  const std::vector<std::string>& names = program.parameters;
  std::string problem;
  if (given > names.size()) problem = fmt::format("is given {}", given);
  for (std::size_t i = names.size(); i > given; --i) {
    if ((*program.kernel)[i - 1].kind == Kind::Assign) continue;
    problem = fmt::format("is given no value for '{}'", names[i - 1]);
  }
  if (problem.empty()) return;
  throw ArgumentError(fmt::format("'{}' takes {} argument{} ({}), and {}{}", program.name,
                                  names.size(), names.size() == 1 ? "" : "s",
                                  fmt::join(names, ", "), problem, program.note));
}

bool mentions(const Node& node, const Symbol* symbol) {
  return node.symbol == symbol || std::ranges::any_of(node.children, [&](const Node* child) {
           return child != nullptr && mentions(*child, symbol);
         });
}

/// A note to add to errors if an earlier function calls the kernel. The user then probably meant
/// that one to be the kernel.
std::string misplaced_helper_note(const Program& program, const Node& kernel,
                                  const std::vector<Node*>& declarations) {
  const Symbol* symbol = kernel[0].symbol;
  for (const Node* declaration : declarations) {
    for (const Node* declarator : declaration->children) {
      if (symbol == nullptr || declarator == &kernel || !mentions(*declarator, symbol)) continue;
      return fmt::format(
          "\nThe last function is the kernel. If '{}' is a helper of {}, move it above that.",
          program.name,
          (*declarator)[0].text.empty() ? "another function" : "'" + (*declarator)[0].text + "'");
    }
  }
  return {};
}

ir::Function lower_to_fixed_point(const Program& program, const Signature& signature) {
  Inferences inferences;
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    inferences.must_restart = false;
    try {
      ir::Function cell = lower_once(program, signature, inferences);
      if (!inferences.must_restart) return cell;
    } catch (const CompileError&) {
      // The error may be due to a type that this attempt had not inferred yet.
      if (inferences.must_restart) continue;
      if (!inferences.has_tested_presence) throw;
      inferences = {.assumes_presence = true};
    }
  }
  refuse(program.kernel->span, "too many variables here take their types from each other",
         "Give each variable a first value of the type that it will keep.");
}

}  // namespace

Script::Script(Source kernel, std::vector<Source> helpers) {
  auto program = std::make_shared<Program>();
  helpers.push_back(std::move(kernel));
  std::vector<std::vector<Node*>> files;
  files.reserve(helpers.size());
  for (Source& source : helpers) {
    files.push_back(parse(program->sources.emplace_back(std::move(source)), program->nodes));
  }
  const Node& declarator = find_kernel(program->sources.back(), files.back());
  program->kernel = &declarator[1];
  program->name = declarator[0].text.empty() ? "kernel" : declarator[0].text;
  program->parameters = name_parameters(*program->kernel);
  resolve_names(*program, files);
  program->note = misplaced_helper_note(*program, declarator, files.back());
  program_ = std::move(program);
}

const std::string& Script::name() const { return program_->name; }

const std::vector<std::string>& Script::parameters() const { return program_->parameters; }

ir::Function Script::lower(const Signature& signature) const {
  check_argument_count(*program_, signature.arguments.size());
  try {
    return lower_to_fixed_point(*program_, signature);
  } catch (const CompileError& error) {
    throw CompileError(error.what() + program_->note);
  }
}

}  // namespace cellwise::js
