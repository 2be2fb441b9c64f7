#include "frontend/js/lower/lowering.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "ir/wide.hpp"

namespace cellwise::js {

constexpr int kMaxComponents = 4;

Lowering::Lowering(const Program& program, const Signature& signature, Lessons& lessons)
    : program_(program), signature_(signature), lessons_(lessons) {}

Lessons::Site Lowering::site(const Node& node, const std::string& part) {
  return lessons_.site(memory_.context, &node, part);
}

ir::Function Lowering::run() {
  function_.name = program_.name;
  function_.natives = signature_.natives;
  declare_parameters();
  declare_recordings();

  const Node& kernel = *program_.kernel;
  std::vector<Operand> arguments;
  for (int i = 0; const Argument& argument : signature_.arguments) {
    arguments.push_back({parameter_value(i, argument.boolean), kernel[i].span});
    ++i;
  }
  const Value result = inline_call({&kernel, frame_}, arguments, kernel);
  if (postponed_refusal_ && !lessons_.must_restart) postponed_refusal_();
  std::vector<Number> components;
  components.reserve(color_.size());
  for (const int channel : color_) components.push_back({builder_.get(channel)});
  yield(color_.empty() ? components_of(result) : components);

  if (!lessons_.must_restart) memory_.check_copies();
  function_.body.insert(function_.body.begin(), prologue_.begin(), prologue_.end());
  return std::move(function_);
}

void Lowering::declare_parameters() {
  const auto declare = [&](ir::Parameter parameter, const std::string& name) {
    parameter.name = name;
    function_.parameters.push_back(std::move(parameter));
  };
  for (const Argument& argument : signature_.arguments) {
    declare(argument.parameter, program_.parameters[function_.parameters.size()]);
  }
  for (const auto& [name, value] : signature_.constants) {
    if (const auto* number = std::get_if<double>(&value)) {
      constants_[name] = Number{.known = *number};
    } else if (const auto* boolean = std::get_if<bool>(&value)) {
      constants_[name] = Boolean{.known = *boolean};
    } else {
      declare(std::get<ir::Parameter>(value), name);
      const int parameter = static_cast<int>(function_.parameters.size()) - 1;
      in_prologue([&] { Memory::share(constants_[name] = parameter_value(parameter, false)); });
    }
  }
}

Value Lowering::parameter_value(int parameter, bool boolean) {
  const ir::Parameter& declared = function_.parameters[parameter];
  if (declared.rank > 0) return Input{{parameter}};
  if (boolean) {
    return Boolean{builder_.op(ir::Op::Ne, {builder_.scalar(parameter), builder_.integer(0)})};
  }
  std::vector<Operand> components;
  components.reserve(declared.element.components);
  for (int i = 0; i < declared.element.components; ++i) {
    if (!declared.wide) {
      components.push_back(
          {arithmetic_.from(builder_.scalar(parameter, i), declared.element.storage)});
      continue;
    }
    std::vector<ir::Value> parts(ir::kWideParts);
    for (int word = i * ir::kWideParts; ir::Value & part : parts) {
      part = builder_.scalar(parameter, word++);
    }
    components.push_back({Number{builder_.op(ir::Op::SumToNumber, std::move(parts))}});
  }
  return components.size() == 1 ? components[0].value : memory_.new_array(components, 0, {});
}

void Lowering::in_prologue(const std::function<void()>& emit) {
  // Apart at first, since `emit` may need other constants, which must come before it.
  ir::Block block;
  regions_.hoist(regions_.fill(block, emit));
  prologue_.insert(prologue_.end(), block.begin(), block.end());
}

std::vector<Number> Lowering::components_of(const Value& returned) {
  const Node& kernel = *program_.kernel;
  const Span span = last_result_.source != nullptr ? last_result_ : kernel.children.back()->span;
  if ((returned.types() & ~kUndefined) == 0) {
    if (endless_loop_ != nullptr) {
      refuse(endless_loop_->span,
             fmt::format("this loop never ends, so '{}' does not return a value", program_.name),
             "Give it a condition that becomes false, or leave it with 'break'.");
    }
    refuse(span, fmt::format("'{}' does not return a value", program_.name),
           "End it with 'return' and the cell's value, or call 'this.color(r, g, b)'.");
  }
  const Value result = memory_.settle(returned.as_reference());
  if (!Memory::is_array(result)) {
    const auto* either = returned.as<Either>();
    if (either != nullptr && result.is<Number, Either>()) return {{either->number}};
    return {number({result, span})};
  }
  if ((returned.types() & (kNumber | kBoolean)) != 0) {
    refuse(span, fmt::format("'{}' returns both numbers and arrays", program_.name),
           "Give every 'return' the same shape.");
  }
  if (memory_.length(result).code) number({result, span});
  const std::vector<Operand> elements = memory_.elements({result, span}, kernel);
  if (elements.size() > kMaxComponents) {
    refuse(span,
           fmt::format("{} has {} elements, and a cell holds at most {}", quote(span),
                       elements.size(), kMaxComponents),
           "Give the output one more axis, and return one element for each cell.");
  }
  const Boolean missing = arithmetic_.is_nothing(returned);
  const Number nan{.known = std::numeric_limits<double>::quiet_NaN()};
  std::vector<Number> components;
  for (const Operand& element : elements) {
    Number& component = components.emplace_back(number(element));
    if (!missing.code) continue;
    component = {builder_.op(ir::Op::Select,
                             {missing.code, arithmetic_.code(nan), arithmetic_.code(component)})};
  }
  return components;
}

void Lowering::declare_recordings() {
  for (const std::string& name : signature_.recorded) {
    const auto helper = program_.globals.find(name);
    const Node* value =
        helper == program_.globals.end() ? nullptr : helper->second->declaration->children[1];
    if (value == nullptr || !value->is_function()) {
      refuse(program_.kernel->span, fmt::format("there is no helper '{}' to record", name));
    }
    recordings_.push_back({value});
  }
}

void Lowering::record(const Node& function, const Value& result, const Node& call) {
  for (auto& [helper, variables] : recordings_) {
    if (helper != &function) continue;
    std::vector<Operand> components{{memory_.settle(result), call.span}};
    if (Memory::is_array(components[0].value.as_reference())) {
      components = memory_.elements({result.as_reference(), call.span}, call);
    }
    if (components.size() > kMaxComponents ||
        (!variables.empty() && variables.size() != components.size())) {
      refuse(call.span, fmt::format("{} cannot be an output", quote(call.span)),
             "Let every call return a number, or every call an array of one length, up to 4.");
    }
    for (std::size_t i = 0; i < components.size(); ++i) {
      if (i == variables.size()) variables.push_back(builder_.variable(ir::kNumber));
      builder_.set(variables[i], arithmetic_.code(number(components[i])));
    }
  }
}

void Lowering::yield(const std::vector<Number>& components) {
  std::vector<ir::Value> stored;
  const auto add_output = [&](const std::vector<Number>& numbers) {
    function_.outputs.push_back({signature_.result, static_cast<int>(numbers.size())});
    for (const Number& number : numbers) {
      stored.push_back(signature_.result == Storage::Float32 ? arithmetic_.to_float(number)
                                                             : arithmetic_.to_int32(number));
    }
  };
  add_output(components);
  for (const Recording& recording : recordings_) {
    std::vector<Number> kept(std::max<std::size_t>(recording.variables.size(), 1), {.known = 0});
    for (int i = 0; const int variable : recording.variables) kept[i++] = {builder_.get(variable)};
    add_output(kept);
  }
  builder_.yield(std::move(stored));
}

}  // namespace cellwise::js
