#include "codegen/web_plan.hpp"

#include <array>

#include "codegen/fragment/draw_plan.hpp"
#include "codegen/js.hpp"
#include "codegen/json.hpp"
#include "codegen/launch_plan.hpp"
#include "codegen/shader.hpp"
#include "codegen/wasm.hpp"

namespace cellwise::codegen {
namespace {

std::string element_fields(Element element) {
  return fmt::format(R"("storage":"{}","components":{})", name_of(element.storage),
                     element.components);
}

std::string elements_json(const auto& elements) {
  return json_list(elements, [](Element element) { return "{" + element_fields(element) + "}"; });
}

std::string compute_plan(const ir::Function& program) {
  const LaunchPlan plan = plan_launch(program);
  const auto binding = [](const Binding& each) {
    constexpr std::array kSources{"inputs", "outputs", "faults", "scratch"};
    return fmt::format(R"(["{}",{}])", kSources.at(static_cast<int>(each.source)), each.index);
  };
  return fmt::format(
      R"({{"bindings":{},"yielded":{},"firstGroup":{},"vectors":{},"cells":{},"rowLength":{},)"
      R"("scratchWords":{},"mostAtOnce":{},"source":{}}})",
      json_list(plan.bindings, binding), program.outputs.size(), plan.first_group_slot,
      plan.uniform_vectors, json_list(plan.group.cells), plan.group.row_length, plan.scratch_words,
      plan.group.most_at_once, string_literal(print_wgsl(program)));
}

std::string fragment_plan(const ir::Function& program, const ir::Target& target) {
  const DrawPlan plan = plan_draws(program, target);
  const auto draw = [](const Draw& each) {
    return fmt::format(R"({{"outputs":{},"inputs":{},"canFault":{},"source":{}}})",
                       json_list(each.outputs), json_list(each.inputs), each.can_fault,
                       string_literal(each.source));
  };
  std::vector<std::string> searches;
  if (contains(program, program.body, ir::Op::Fault)) {
    const auto [in_rows, among_rows] = fault_search(target);
    searches = {in_rows, among_rows};
  }
  return fmt::format(R"({{"outputs":{},"wholeWords":{},"searches":{},"draws":{}}})",
                     elements_json(plan.outputs), json_list(plan.whole_words),
                     json_list(searches, string_literal), json_list(plan.draws, draw));
}

std::string wasm_plan(const ir::Function& program) {
  const WasmModule module = compile_wasm(program);
  // A program with no blocks of cells is an algorithm, whose work groups may write anywhere.
  const bool writes_anywhere = program.shapes.empty() || program.writes_parameters() ||
                               std::ranges::any_of(program.outputs, &ir::Output::is_planar);
  const std::string cell_bytes =
      writes_anywhere
          ? "null"
          : json_list(program.outputs, [](const ir::Output& each) { return each.bytes(); });
  return fmt::format(
      R"({{"cells":{},"rowLength":{},"cellBytes":{},{}"frameBytes":{},"sharingByte":{},"binary":"{:02x}"}})",
      json_list(program.group.cells), program.group.row_length, cell_bytes,
      program.owns_accumulators ? R"("isSerial":true,)" : "", module.frame_bytes,
      module.sharing_byte, fmt::join(module.binary, ""));
}

}  // namespace

std::string web_signature(const ir::Declarations& function) {
  const auto parameter = [](const ir::Parameter& each) {
    return fmt::format(R"({{"name":{},"rank":{},{}{}}})", string_literal(each.name), each.rank,
                       element_fields(each.element), each.wide ? R"(,"wide":true)" : "");
  };
  return fmt::format(R"({{"parameters":{},"outputs":{}}})",
                     json_list(function.parameters, parameter), elements_json(function.outputs));
}

std::string web_plan(const ir::Function& program, const ir::Target& target) {
  if (target.has_threads()) return compute_plan(program);
  if (target.draws()) return fragment_plan(program, target);
  if (target.has_vectors()) return wasm_plan(program);
  return fmt::format(R"({{"signature":{},"source":{}}})", web_signature(program),
                     string_literal(print_js(program)));
}

}  // namespace cellwise::codegen
