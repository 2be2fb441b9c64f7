#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frontend/js/lower/arithmetic.hpp"
#include "frontend/js/lower/budget.hpp"
#include "frontend/js/lower/copy_check.hpp"
#include "frontend/js/lower/lessons.hpp"
#include "frontend/js/lower/regions.hpp"

namespace cellwise::js {

inline constexpr Lessons::Site kNoSite = 0;

/// What makes an array or object itself, whatever it holds.
struct Identity {
  CopyCheck::Id id = 0;
  /// Where it is made, if a slot may point at it.
  Lessons::Site site = kNoSite;
  /// Made at the top level, so that all cells share it.
  bool shared = false;
  std::vector<std::weak_ptr<const Node*>> loans;
};

/// A rectangular array of numbers, in one IR variable.
struct Table : Identity {
  int variable = 0;
  std::vector<int> extents;
  /// Of a typed array.
  std::optional<Storage> storage;
};

/// Keeps a value from one block or round to another, in IR variables that are made as needed.
struct Slot {
  Lessons::Site site = 0;
  /// Code that depends on the layout has been emitted.
  bool used = false;
  int boolean = -1;
  int number = -1;
  int tag = -1;
  /// Its own array or object. Without one, `chosen` says which argument, original or function it
  /// refers to.
  std::optional<Value> copy;
  int chosen = -1;
  std::vector<int> indices;
  std::vector<Value> functions;
  bool was_loaded = false;
  CopyCheck::Id id = 0;
};

/// It has a slot if it may change, and otherwise a value.
struct Field {
  std::string name;
  Value value;
  Slot* slot = nullptr;
};

struct Record : Identity {
  std::vector<Field> fields;
  /// An array, whose fields are named "0", "1" and so on.
  bool is_list = false;
  /// Where its values were computed.
  Regions::Id region = Regions::kNone;
  std::map<std::string, std::size_t> positions;

  const Field* find(const std::string& name) const;
};

/// Where the kernel's arrays, objects and changing variables live.
class Memory {
 public:
  Memory(ir::Builder& builder, Arithmetic& arithmetic, Regions& regions, Budget& budget,
         Lessons& lessons)
      : builder_(builder),
        arithmetic_(arithmetic),
        regions_(regions),
        budget_(budget),
        lessons_(lessons) {}

  CopyCheck& copies() { return copies_; }

  // ---- slots.cpp

  Slot& new_slot(Lessons::Site site);
  void store(Slot& slot, const Operand& operand);
  Value load(Slot& slot, const Node& reader);
  /// Makes room for values of these Types.
  void admit(Slot& slot, unsigned types);

  // ---- references.cpp

  /// What `use` gives for the option that is chosen.
  Value dispatch(const Choice& choice, const Node& node,
                 const std::function<Value(const Value&)>& use);
  /// Once all is lowered: asks for a restart, or refuses, where a copy might show.
  void check_copies();

  // ---- arrays.cpp

  /// Not filled.
  Local new_table(std::vector<int> extents, std::optional<Storage> storage, Lessons::Site site,
                  Span span);
  Object new_record(std::vector<Field> fields, bool is_list, Lessons::Site site);
  /// A table if all the elements are numbers or booleans, and otherwise a list. With a `shape`,
  /// they are grouped into rows.
  Value new_array(std::span<const Operand> elements, Lessons::Site site, Span span,
                  std::span<const int> shape = {});
  /// Sets a table's numbers, counted through all its axes.
  void initialize(const Local& array, int position, const Operand& element);
  void fill(const Local& array, const Operand& element, Span span);

  static bool is_array(const Value& given);
  Number length(const Value& given);
  /// All the elements of an array whose length is known.
  std::vector<Operand> elements(const Operand& array, const Node& reader);
  Value element(const Value& array, const Number& index, const Node& reader);
  /// How many components a vector from an argument has, and 0 for any other value.
  int components(const Value& value) const;
  /// Empty where there is no such field.
  std::optional<Value> field(const Object& object, const std::string& name, const Node& reader);

  void set_element(const Operand& array, const Number& index, const Operand& element, Span span);
  void set_field(const Operand& object, const std::string& name, const Operand& value, Span span);

  /// An array under the flat rule takes any number of indices, so it is read only when used.
  Value settle(const Value& value);
  /// A vector from an argument is a value: whoever gives it a name gets a copy.
  Value hold(const Value& value);
  /// Forbids changes to all that is reachable from a top-level constant.
  static void share(const Value& value);

  /// What tells apart the slots that an expression needs, in the call that is being inlined.
  Lessons::Site context = 0;

 private:
  Form form_of(const Value& value) const;
  void prepare_reference(Slot& slot);
  void store_reference(Slot& slot, const Operand& operand);
  void store_function(Slot& slot, const Operand& given);
  std::optional<Value> load_reference(Slot& slot, const Node& reader);
  /// Replaces all that `to` holds, as an assignment to its variable does.
  void overwrite(const Value& to, const Operand& from);
  Value lend(Value reference, const Node& reader);
  void add_original(Identity& identity, Lessons::Site site, const Value& reference);

  const ir::Parameter& parameter_of(const Input& input) const;
  /// What `produce` gives for the parameter that an Input refers to.
  Number for_chosen(const Input& input, const std::function<Number(int)>& produce);
  Number read(const Input& input, int component);
  Value input_element(const Input& input, const Number& index);
  Value table_element(const Local& array, const Number& index);
  Value list_element(const Object& list, const Number& index, const Node& reader);
  /// Where the row or number at an index lies; negative if out of range.
  ir::Value position(const Local& array, ir::Value index);
  /// Gives `visit` each number's position in the row and in the whole table.
  void for_each_number(const Local& array, const std::function<void(ir::Value, ir::Value)>& visit);
  void set_row(const Local& row, const Operand& given, Span span);
  Local copy_vector(const Input& vector);
  /// A part of an argument as a local array. It is a Fault if their extents turn out to differ.
  Local copy_row(const Operand& row, const Form& table);
  void copy_numbers(const Local& to, const Local& from);
  ir::Value converted(const Table& table, const Operand& element);
  void note_write(Identity& identity, Span span);

  ir::Builder& builder_;
  Arithmetic& arithmetic_;
  Regions& regions_;
  Budget& budget_;
  Lessons& lessons_;
  CopyCheck copies_;
  std::deque<Slot> slots_;
  std::deque<Table> tables_;
  std::deque<Record> records_;
  std::map<Lessons::Site, Value> originals_;
};

}  // namespace cellwise::js
