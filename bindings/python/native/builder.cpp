// What the Python front end builds its cell function with. Values and variables are their numbers.

#include <algorithm>
#include <vector>

#include "frontend/common/local_arrays.hpp"
#include "frontend/trace/kinds.hpp"
#include "ir/convert.hpp"
#include "ir/floored.hpp"
#include "ir/limits.hpp"
#include "ir/random.hpp"
#include "ir/rewriter.hpp"
#include "kernels.hpp"
#include "module.hpp"
#include "runtime/typed_kernel.hpp"

namespace cellwise::python {
namespace {

using ir::Op;
using Ids = std::vector<int>;

std::vector<ir::Value> values_of(const Ids& ids) {
  std::vector<ir::Value> values;
  values.reserve(ids.size());
  for (const int id : ids) values.push_back({id});
  return values;
}

Storage storage_named(std::string_view name) { return DataType::named(name).storage; }

/// Besides the names of storages, there are "bool" and "number".
ir::Type type_named(std::string_view name) {
  if (name == "number") return ir::kNumber;
  return name == "bool" ? ir::kBool : ir::type_of(storage_named(name));
}

class FunctionBuilder {
 public:
  explicit FunctionBuilder(std::string name) {
    function_.name = std::move(name);
    function_.has_whole_numbers = true;
  }

  void add_number(std::string name, std::string_view dtype, bool is_on_device) {
    const DataType type = DataType::named(dtype);
    const bool is_boolean = type.meaning == Meaning::Booleans && !is_on_device;
    source_.kinds.push_back(is_boolean ? trace::Kind::Bool : trace::kind_of(type.storage));
    add({std::move(name), {ir::promoted(type.storage), type.element().components}});
  }

  void add_array(std::string name, std::string_view dtype, int rank, std::string_view boundary,
                 std::string_view role, std::vector<int> slice_axes) {
    using enum ir::Parameter::Role;
    const DataType type = DataType::named(dtype);
    source_.kinds.push_back(trace::kind_of(type.storage));
    if (!slice_axes.empty()) source_.slices.push_back({name, std::move(slice_axes)});
    if (role != "input") written_.push_back(type.meaning);
    add({.name = std::move(name),
         .element = type.element(),
         .rank = rank,
         .boundary = boundary_named(boundary),
         .role = choose<ir::Parameter::Role>(
             "a role", role,
             {{"input", Input}, {"slice", Slice}, {"sum", Sum}, {"min", Min}, {"max", Max}})});
  }

  int add_table(const std::string& name, const Handle& table, std::string_view boundary) {
    source_.constants.push_back({name, table.array});
    return add({name, table.array.element(), table.array.rank(), boundary_named(boundary)});
  }

  int integer(std::string_view type, std::int64_t bits) {
    return builder_.constant(type_named(type), bits).index;
  }
  int real(std::string_view type, double value) {
    return (type == "float64" ? builder_.real64(value) : builder_.real(static_cast<float>(value)))
        .index;
  }

  int op(std::string_view name, const Ids& operands) {
    return builder_.op(ir::op_named(name), values_of(operands)).index;
  }
  int unsigned_to_number(int word) {
    return builder_.op(Op::ToNumber, {{word}}, ir::attr::Unsigned{}).index;
  }
  int convert(int value, std::string_view from, std::string_view to) {
    return id(ir::convert(expr(value), storage_named(from), storage_named(to)));
  }
  int as_stored(int value, std::string_view type) {
    return id(ir::as_stored(expr(value), storage_named(type)));
  }
  int floored_quotient(int a, int b) { return id(ir::floored_quotient(expr(a), expr(b))); }
  int floored_remainder(int a, int b) { return id(ir::floored_remainder(expr(a), expr(b))); }
  int random() { return random_.next(builder_).index; }
  void fault(int condition, std::string message) {
    builder_.fault({condition}, std::move(message), builder_.constant(ir::kInt32, 0));
  }

  int coordinate(int axis) { return builder_.coordinate(axis).index; }
  int grid_extent(int axis) { return builder_.grid_extent(axis).index; }
  int extent(int parameter, int axis) { return builder_.extent(parameter, axis).index; }
  int scalar(int parameter, int component) { return builder_.scalar(parameter, component).index; }
  int read(int parameter, const Ids& indices, int component) {
    return builder_.read(parameter, values_of(indices), component).index;
  }
  void write(int parameter, const Ids& indices, int value, int component) {
    builder_.write(parameter, values_of(indices), {value}, component);
  }

  int variable(std::string_view type) { return builder_.variable(type_named(type)); }
  int get(int variable) { return builder_.get(variable).index; }
  void set(int variable, int value) { builder_.set(variable, {value}); }

  int local(std::string_view type, std::vector<int> extents) {
    locals_.push_back(local_arrays_.declare(type_named(type), std::move(extents), {}));
    return static_cast<int>(locals_.size()) - 1;
  }
  int get_local(int local, const Ids& indices) {
    return local_arrays_.get(locals_[local], position(local, indices)).index;
  }
  void set_local(int local, const Ids& indices, int value) {
    local_arrays_.set(locals_[local], position(local, indices), {value});
  }

  /// Appends a construct, whose blocks are filled between `enter` and `leave`, at any time.
  int construct(std::string_view name, const Ids& operands) {
    const ir::Value made = builder_.open(ir::op_named(name), values_of(operands));
    builder_.close();
    return made.index;
  }
  void enter(int construct, bool is_otherwise) {
    ir::Inst& inst = function_[{construct}];
    blocks_.push_back(is_otherwise ? &inst.otherwise : &inst.body);
    builder_.open(*blocks_.back());
  }
  void leave() {
    blocks_.pop_back();
    builder_.close();
  }
  void exit(int construct) { builder_.exit({construct}); }
  /// Takes a construct out of the current block. With `keeps_body`, its body takes its place.
  void remove(int construct, bool keeps_body) {
    ir::Block& block = *blocks_.back();
    const auto last = std::find(block.rbegin(), block.rend(), ir::Value{construct});
    const auto place = block.erase(std::next(last).base());
    const ir::Block body = std::exchange(function_[{construct}].body, {});
    if (keeps_body) block.insert(place, body.begin(), body.end());
  }

  /// Each output is its type, its components, its count of elements and whether it is planar.
  Compiled finish(const std::vector<std::tuple<std::string, int, int, bool>>& outputs,
                  const Ids& values) {
    for (const auto& [dtype, components, count, is_planar] : outputs) {
      const DataType type = DataType::named(dtype);
      ir::Output& output = function_.outputs.emplace_back(type.storage, components);
      output.count = count;
      output.is_planar = is_planar;
      source_.results.push_back(type.meaning);
    }
    source_.results.insert(source_.results.end(), written_.begin(), written_.end());
    builder_.yield(values_of(values));
    // The copy has its instructions in program order, and none of those that were taken out.
    return {AnyKernel(
                runtime::typed_program(function_.name, ir::Rewriter(function_).run(), source_), {}),
            source_.results};
  }

 private:
  static int id(ir::Value value) { return value.index; }
  ir::Expr expr(int value) { return {builder_, {value}}; }

  static Boundary boundary_named(std::string_view word) {
    return choose<Boundary>(
        "a boundary rule", word,
        {{"zero", Boundary::Zero}, {"clamp", Boundary::Clamp}, {"wrap", Boundary::Wrap}});
  }

  int add(ir::Parameter parameter) {
    function_.parameters.push_back(std::move(parameter));
    return static_cast<int>(function_.parameters.size()) - 1;
  }

  ir::Value position(int local, const Ids& indices) {
    frontend::LocalArray rest = locals_[local];
    for (const int index : indices) rest = rest.row_at(local_arrays_.position(rest, {index}));
    return rest.row;
  }

  ir::Function function_;
  ir::Builder builder_{function_};
  std::vector<ir::Block*> blocks_{&function_.body};
  frontend::LocalArrays local_arrays_{builder_};
  std::vector<frontend::LocalArray> locals_;
  ir::RandomStream random_;
  detail::TypedSource source_;
  std::vector<Meaning> written_;
};

}  // namespace

void define_builder(nb::module_& module) {
  using Self = FunctionBuilder;
  nb::class_<Self>(module, "Builder")
      .def(nb::init<std::string>())
      .def("add_number", &Self::add_number)
      .def("add_array", &Self::add_array)
      .def("add_table", &Self::add_table)
      .def("integer", &Self::integer)
      .def("real", &Self::real)
      .def("op", &Self::op)
      .def("unsigned_to_number", &Self::unsigned_to_number)
      .def("convert", &Self::convert)
      .def("as_stored", &Self::as_stored)
      .def("floored_quotient", &Self::floored_quotient)
      .def("floored_remainder", &Self::floored_remainder)
      .def("random", &Self::random)
      .def("fault", &Self::fault)
      .def("coordinate", &Self::coordinate)
      .def("grid_extent", &Self::grid_extent)
      .def("extent", &Self::extent)
      .def("scalar", &Self::scalar)
      .def("read", &Self::read)
      .def("write", &Self::write)
      .def("variable", &Self::variable)
      .def("get", &Self::get)
      .def("set", &Self::set)
      .def("local", &Self::local)
      .def("get_local", &Self::get_local)
      .def("set_local", &Self::set_local)
      .def("construct", &Self::construct)
      .def("enter", &Self::enter)
      .def("leave", &Self::leave)
      .def("exit", &Self::exit)
      .def("remove", &Self::remove)
      .def("finish", &Self::finish);
  module.attr("MOST_LOCAL_NUMBERS") = ir::kMaxLocalArrayLength;
  module.attr("MOST_ELEMENTS_OF_CELL") = ir::kMaxElementsOfCell;
}

}  // namespace cellwise::python
