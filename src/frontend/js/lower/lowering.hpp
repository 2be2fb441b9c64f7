#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "frontend/js/lower/memory.hpp"
#include "frontend/js/lower/regions.hpp"
#include "ir/random.hpp"

namespace cellwise::js {

/// What a Symbol stands for in one call: a value if it never varies, and otherwise a slot.
struct Binding {
  Value value;
  Slot* slot = nullptr;
  Regions::Id declared_in = Regions::kNone;
  /// While this region is open, the slot is sure to have been assigned to.
  Regions::Id assigned_in = Regions::kNone;
};

/// One inlined call.
struct Frame {
  const Node* function = nullptr;
  /// The call in which the function was defined.
  Frame* parent = nullptr;
  std::unordered_map<const Symbol*, Binding> bindings;
  /// `this`, in a method.
  std::optional<Value> receiver;
};

using Arguments = std::span<const Operand>;

/// One attempt to turn a program into a cell function.
class Lowering {
 public:
  Lowering(const Program& program, const Signature& signature, Lessons& lessons);

  ir::Function run();

 private:
  /// What an expression is evaluated for.
  enum class Use : std::uint8_t { Value, Condition, Effect };

  /// Something that `break`, `continue` or `return` may leave.
  struct Target {
    const Node* statement = nullptr;
    /// Exit names this, and `continue` goes to the target that says it `continues`.
    ir::Value construct;
    bool continues = false;
    int exits = 0;
  };

  struct Activation {
    const Node* function = nullptr;
    const Node* call = nullptr;
    std::vector<Target> targets;
    Regions::Id region = Regions::kNone;
    /// A single `return` that is always reached needs no slot.
    std::optional<Value> result;
    Slot* slot = nullptr;
  };

  /// The left side of an assignment, with its parts evaluated.
  struct Reference {
    const Node& node;
    Operand object;
    Operand key;
  };

  // ---- lowering.cpp: the kernel's arguments and result

  void declare_parameters();
  Value parameter_value(int parameter, bool boolean);
  std::vector<Number> components_of(const Value& returned);
  void declare_recordings();
  /// Keeps what `function` has returned, if that is one of the outputs.
  void record(const Node& function, const Value& result, const Node& call);
  void yield(const std::vector<Number>& components);
  void in_prologue(const std::function<void()>& emit);
  Lessons::Site site(const Node& node, const std::string& part = {});

  // ---- names.cpp

  Value load_name(const Node& name);
  Value load_global(const Symbol& symbol, const Node& reader);
  std::optional<Value> find_constant(const std::string& name);
  std::optional<Value> find_native(const std::string& name) const;
  [[noreturn]] void refuse_unknown(const Node& name) const;
  Frame& frame_of(const Symbol& symbol) const;
  Binding& binding_of(const Node& name);
  void enter_scope(const Node& scope);
  void leave_scope(const Node& scope);
  void declare_unassigned(const Symbol& symbol, const Node& node);
  void initialize(const Node& name, const Operand& operand);
  void assign(const Node& name, const Operand& operand);
  /// Gives each target of a pattern its part of the value.
  void bind(const Node& pattern, const Operand& given, bool declares);
  void bind_source(const Node& pattern, const Node& source, bool declares);
  void bind_elements(const Node& pattern, const Operand& array, bool declares);

  // ---- expressions.cpp

  Value evaluate(const Node& node, Use use = Use::Value);
  Operand operand(const Node& node) { return {evaluate(node), node.span}; }
  /// For an operator, which takes no array.
  Operand scalar(const Node& node) { return {memory_.settle(evaluate(node)), node.span}; }
  Number number(const Operand& operand);
  Boolean truth(const Value& value) { return arithmetic_.to_boolean(memory_.settle(value)); }
  Boolean condition(const Node& node) { return truth(evaluate(node, Use::Condition)); }
  std::vector<Operand> spread(std::span<Node* const> nodes, const Node& list);
  Value array_literal(const Node& node);
  Value object_literal(const Node& node);
  Value prefix(const Node& node);
  Value type_name(const Node& node);
  /// The chain's first `count` operands.
  Value chain(const Node& node, std::size_t count, Use use);
  Value logical(const Node& node, const Operand& left, const std::function<Operand()>& right,
                Use use);
  Value choose(const Node& node, const Boolean& test, const std::function<Operand()>& if_true,
               const std::function<Operand()>& if_false, Use use);
  Value assignment(const Node& node, Use use);
  Value update(const Node& node);

  // ---- members.cpp

  /// With a Fault where the value may turn out to have no members.
  Operand dereference(const Operand& object);
  Number index(const Operand& key);
  Value member(const Operand& given, const Operand& key, const Node& reader);
  /// Empty where there is none of that name.
  std::optional<Value> property(const Value& object, const std::string& name, const Node& reader);
  [[noreturn]] void refuse_property(const Operand& object, const Operand& key) const;
  std::string key_name(const Operand& key) const;
  Reference reference(const Node& target);
  Value load(const Reference& reference);
  void store(const Reference& reference, const Operand& value);

  // ---- calls.cpp

  Value call(const Node& node);
  Value call_method(const Operand& receiver, const Node& callee, Arguments arguments,
                    const Node& call);
  Value invoke(const Operand& callee, Arguments arguments, const Node& call);
  Value inline_call(const Closure& closure, Arguments arguments, const Node& call,
                    const std::optional<Value>& receiver = std::nullopt);
  void bind_parameters(const Node& function, Arguments arguments);
  void return_value(const Operand& result);
  Value call_native(int index, Arguments arguments, const Node& call);

  // ---- builtins.cpp

  std::optional<Value> builtin_property(const std::string& path, const std::string& name,
                                        const Node& reader);
  std::optional<Value> find_helper(const std::string& name, const Node& reader);
  std::vector<std::string> builtin_properties(const std::string& path) const;
  Value call_builtin(const std::string& path, Arguments arguments, const Node& call);
  static void require_arguments(std::size_t least, Arguments arguments, const Node& call);
  void set_color(Arguments arguments, const Node& call);

  // ---- array_methods.cpp

  Value construct_array(const std::string& path, Arguments arguments, const Node& call);
  Value call_array_method(const Operand& array, const Operand& name, Arguments arguments,
                          const Node& call);
  Value map_array(const Operand& array, std::optional<Storage> storage, const Operand* callback,
                  const Node& call);
  Value search_array(const Operand& array, const std::string& method, const Operand& sought,
                     const Node& call);
  Value reduce_array(const Operand& array, Arguments arguments, const Node& call);
  Value slice_array(const Operand& array, Arguments arguments, const Node& call);
  int known_integer(const Operand& operand);

  // ---- statements.cpp

  void execute(const Node& node);
  void execute_body(const Node* body);
  void execute_all(std::span<Node* const> statements);
  void declaration(const Node& node);
  void branch(
      const Boolean& test, const std::function<void()>& then,
      const std::function<void()>& otherwise = [] {});
  /// Runs `body` in something that `target` can leave.
  void leavable(Target target, const std::function<void()>& body);
  /// A Loop, or with a count a For. `round` takes the construct.
  void loop(const Node* statement, ir::Value count, const std::function<void(ir::Value)>& round);
  /// The count that `max_iterations` gives a loop, or an empty value.
  ir::Value iteration_limit(const Node& loop);
  void for_each(const Node* statement, const Operand& given, const Node& reader,
                const std::function<void(const Operand& element, const Number& index)>& round);
  void loop_body(const Node& loop, const Node& body);
  void leave_unless(const Node& test);
  void leave(Target& target);
  void jump(const Node& node);
  void switch_statement(const Node& node);

  const Program& program_;
  const Signature& signature_;
  Lessons& lessons_;

  ir::Function function_;
  ir::Builder builder_{function_};
  Arithmetic arithmetic_{builder_};
  Regions regions_{builder_};
  Budget budget_{function_};
  Memory memory_{builder_, arithmetic_, regions_, budget_, lessons_};
  ir::RandomStream random_;

  /// Top-level constants are computed here, when they are first needed.
  ir::Block prologue_;
  std::vector<const Node*> constants_in_progress_;
  std::map<std::string, Value> constants_;
  /// Red, green, blue and alpha, once `this.color` has been called.
  std::vector<int> color_;

  struct Recording {
    const Node* helper;
    /// One variable for each component, once the helper has been called.
    std::vector<int> variables{};
  };
  std::vector<Recording> recordings_;

  std::deque<Frame> frames_{1};
  Frame* frame_ = &frames_.front();
  std::deque<Activation> activations_;
  /// What the kernel itself returned last, for messages.
  Span last_result_;
  /// The last loop that has no way out of its own.
  const Node* endless_loop_ = nullptr;
  /// Stands if nothing is learnt in this attempt.
  std::function<void()> postponed_refusal_;
  bool reachable_ = true;
};

}  // namespace cellwise::js
