// Finds the code for a call's types, and runs it. This is the whole of a usual call, so that it
// takes microseconds.

#include "kernels.hpp"

#include <deque>

#include "interrupts.hpp"
#include "operands.hpp"
#include "runtime/access.hpp"
#include "runtime/call.hpp"
#include "runtime/memory.hpp"
#include "runtime/pipeline/recording.hpp"
#include "runtime/variants.hpp"

namespace cellwise::python {
namespace {

using Grid = std::optional<std::vector<std::int64_t>>;
/// An argument or -1 for the grid, its axis or -1 for its value, and what that must be.
using Guard = std::tuple<int, int, std::int64_t>;

/// A call but for its code.
struct Request {
  Operands operands;
  const Options& options;
  const Grid& grid;

  int grid_rank() const { return grid ? static_cast<int>(grid->size()) : -1; }

  bool passes(const Guard& guard) const {
    const auto [index, axis, wanted] = guard;
    return (index < 0 ? grid.value().at(axis) : operands.measure(index, axis)) == wanted;
  }

  /// Only the host can stop a kernel that is running.
  AnyKernel apply_to(const AnyKernel& kernel, const std::stop_token& interrupt) const {
    Options own = options;
    if (!own.stop.stop_possible() && runtime::Access::state(operands.device())->is_synchronous())
      own.stop = interrupt;
    AnyKernel placed = runtime::Access::placed(kernel, std::move(own), operands.device());
    if (grid) placed = placed.over(*grid);
    return placed;
  }
};

std::vector<AnyArray> run(const AnyKernel& kernel, const Operands& operands) {
  const std::vector<Argument> arguments = operands.arguments();
  return runtime::Call(kernel, arguments, runtime::Call::Arguments::Expiring).run();
}

Listing form_named(std::string_view word) {
  return choose("a listing's form", word, cellwise::detail::kListingNames);
}

/// The code of one function for each set of types that it has met.
class Overloads {
 public:
  Overloads() = default;
  /// One that takes any arguments, and checks them itself.
  explicit Overloads(const Compiled& only) : for_all_(only) {}

  void add(const Compiled& compiled, const nb::tuple& arguments, const Device* device,
           const Grid& grid, std::vector<Guard> guards) {
    const Operands operands = Operands::of(arguments, device).value();
    overloads_.push_back({compiled, operands.types(), operands.device(),
                          grid ? static_cast<int>(grid->size()) : -1, std::move(guards)});
  }

  int compilations() const {
    int count = for_all_ ? for_all_->kernel.compilations() : 0;
    for (const Overload& each : overloads_) count += each.compiled.kernel.compilations();
    return count;
  }

  /// A method that gives None where an argument is unknown to us, or its type is new.
  template <typename... Rest>
  static auto method(nb::object (*action)(const Compiled&, const Request&, Rest...)) {
    return [action](const Overloads& self, const nb::tuple& arguments, const Options& options,
                    const Device* device, const Grid& grid, Rest... rest) -> nb::object {
      std::optional<Operands> operands = Operands::of(arguments, device);
      if (!operands) return nb::none();
      const Request request{std::move(*operands), options, grid};
      const Compiled* compiled = self.find(request);
      return compiled != nullptr ? action(*compiled, request, rest...) : nb::none();
    };
  }

 private:
  struct Overload {
    Compiled compiled;
    std::vector<OperandType> types;
    Device device;
    int grid_rank = -1;
    std::vector<Guard> guards;
  };

  const Compiled* find(const Request& request) const {
    for (const Overload& each : overloads_) {
      if (each.types == request.operands.types() && each.device == request.operands.device() &&
          each.grid_rank == request.grid_rank() &&
          std::ranges::all_of(each.guards,
                              [&](const Guard& guard) { return request.passes(guard); }))
        return &each.compiled;
    }
    return for_all_ ? &*for_all_ : nullptr;
  }

  /// A deque, since one thread may add while another runs.
  std::deque<Overload> overloads_;
  std::optional<Compiled> for_all_;
};

nb::object call(const Compiled& compiled, const Request& request) {
  std::vector<AnyArray> results = interruptibly([&](const std::stop_token& interrupt) {
    return run(request.apply_to(compiled.kernel, interrupt), request.operands);
  });
  const auto present = [&](std::size_t i) {
    Handle result(std::exchange(results[i], {}), compiled.meaning_of(i));
    return request.operands.present(std::move(result));
  };
  if (results.size() == 1) return present(0);
  nb::list all;
  for (std::size_t i = 0; i < results.size(); ++i) all.append(present(i));
  return nb::tuple(all);
}

/// `region` has the offset and the shape. Each target's handle gets the new contents.
nb::object call_into(const Compiled& compiled, const Request& request,
                     const std::vector<Handle*>& targets,
                     const std::optional<std::pair<Grid::value_type, Grid::value_type>>& region) {
  interruptibly([&](const std::stop_token& interrupt) {
    // A call that may stop must keep the old contents, which for a region means copying the rest.
    const AnyKernel kernel =
        request.apply_to(compiled.kernel, region ? std::stop_token() : interrupt);
    const std::vector<Argument> arguments = request.operands.arguments();
    const std::vector<ir::Output> outputs = runtime::Call(kernel, arguments).variants().outputs();
    std::vector<AnyArray*> arrays;
    for (Handle* target : targets) {
      const std::size_t i = arrays.size();
      if (target->meaning != compiled.meaning_of(i))
        throw ArgumentError("the array given to into() holds " +
                            std::string(target->type().name()) +
                            ", and the kernel gives another type");
      if (runtime::Recorder::active() != nullptr && !target->is_of_pipeline)
        throw ArgumentError(
            "a pipeline cannot write into() an array from outside it; pass the array as an "
            "argument, and return the new one");
      arrays.push_back(&target->array);
    }
    const auto restore = [&] {
      for (Handle* target : targets) *target = {target->array, target->meaning};
    };
    try {
      for (std::size_t i = 0; i < std::min(outputs.size(), arrays.size()); ++i) {
        if (outputs[i].components > arrays[i]->element().components)
          *arrays[i] = as_vectors(*arrays[i]);
      }
      const auto box = region ? std::optional(Region{region->first, region->second}) : std::nullopt;
      runtime::Call(kernel.into(arrays, box), arguments, runtime::Call::Arguments::Expiring).run();
    } catch (...) {
      restore();
      throw;
    }
    restore();
  });
  return nb::bool_(true);
}

nb::object list_code(const Compiled& compiled, const Request& request, const std::string& form,
                     const std::optional<std::string>& after) {
  return nb::cast(interruptibly([&](const std::stop_token& interrupt) {
    const AnyKernel kernel = request.apply_to(compiled.kernel, interrupt);
    const std::vector<Argument> arguments = request.operands.arguments();
    return after ? kernel.ir_after(*after, arguments) : kernel.listing(form_named(form), arguments);
  }));
}

nb::object configured(const Compiled& compiled, const Request& request) {
  return nb::cast(Compiled{request.apply_to(compiled.kernel, {}), compiled.results});
}

/// For each argument its form, its type, and its shape or its value.
nb::tuple describe(const nb::tuple& arguments, const Device* device) {
  const Operands operands = Operands::of(arguments, device).value();
  nb::list all;
  for (int index = 0; const auto& [form, type, rank] : operands.types()) {
    nb::list shape;
    for (int axis = 0; axis < rank; ++axis) shape.append(operands.measure(index, axis));
    const bool is_array = form == OperandType::Form::Array;
    const bool is_whole = !is_array && type.meaning == Meaning::Numbers && !is_float(type.storage);
    all.append(
        nb::make_tuple(is_array                            ? "array"
                       : form == OperandType::Form::Python ? "python"
                                                           : "scalar",
                       type.name(), nb::tuple(shape),
                       is_whole ? std::optional(operands.measure(index, -1)) : std::nullopt));
    ++index;
  }
  return nb::make_tuple(operands.device(), all);
}

}  // namespace

void define_kernels(nb::module_& module) {
  const auto given = nb::arg();
  const auto maybe = nb::arg().none();
  module.def("register_python_parts", Operands::register_python_parts);
  module.def("describe", describe, given, maybe);
  nb::class_<Compiled>(module, "Compiled")
      .def_prop_ro("name", [](const Compiled& self) { return self.kernel.name(); })
      .def_prop_ro("parameters", [](const Compiled& self) { return self.kernel.parameters(); })
      .def_prop_ro("options", [](const Compiled& self) { return self.kernel.options(); });
  nb::class_<Overloads>(module, "Overloads")
      .def(nb::init<>())
      .def(nb::init<const Compiled&>())
      .def("add", &Overloads::add, given, given, maybe, maybe, given)
      .def_prop_ro("compilations", &Overloads::compilations)
      .def("call", Overloads::method(call), given, given, maybe, maybe)
      .def("call_into", Overloads::method(call_into), given, given, maybe, maybe, given, maybe)
      .def("listing", Overloads::method(list_code), given, given, maybe, maybe, given, maybe)
      .def("configured", Overloads::method(configured), given, given, maybe, maybe);
}

}  // namespace cellwise::python
