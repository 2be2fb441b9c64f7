#include "export.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cellwise/io.hpp>
#include <nlohmann/json.hpp>
#include <regex>

#include "embed.hpp"
#include "job.hpp"
#include "minify.hpp"
#include "system/system.hpp"
#include "web_sources.hpp"

namespace cellwise::command {
namespace {

nlohmann::json compiled_for_web(const Job& job, const WebOptions& web) {
  return nlohmann::json::parse(compile_for_web(job.kernel, job.arguments, web));
}

bool gives_picture(const nlohmann::json& kernel) {
  const auto& result = kernel.at("signature").at("outputs").at(0);
  return result.at("components") == 4 && result.at("storage") == "float32";
}

bool can_fault(const nlohmann::json& kernel) {
  return std::ranges::any_of(kernel.at("devices"),
                             [](const auto& device) { return !device.at("faults").empty(); });
}

bool takes_images(const nlohmann::json& kernel) {
  return std::ranges::any_of(kernel.at("signature").at("parameters"), [](const auto& parameter) {
    return parameter.at("rank") >= (parameter.at("components") == 4 ? 2 : 3);
  });
}

/// The runtime, and `kernel` and `constants` for it.
std::string module_code(const Job& job, nlohmann::json kernel, const WebOptions& web,
                        bool is_page) {
  const auto uses = [&](const char* device) { return std::ranges::count(web.devices, device) > 0; };
  std::string code = runtime_code("memory.js");
  std::string openers;
  const auto add = [&](const char* file, const char* opener) {
    code += runtime_code(file);
    openers += opener;
  };
  if (uses("webgpu")) add("webgpu.js", "webgpu: openWebGpu, ");
  if (uses("gles30") || uses("gles20")) {
    code += runtime_code("drawing.js");
    if (can_fault(kernel)) code += runtime_code("marks.js");
    add("webgl.js", "gles30: openWebGl, gles20: openWebGl, ");
  }
  if (uses("cpu")) {
    for (const char* file : {"heap.js", "work_groups.js", "workers.js", "crew.js"}) {
      code += runtime_code(file);
    }
    add("wasm.js", "wasm: () => openWasm('cpu'), ");
    add("cpu.js", "cpu: openCpu");
  }

  // The rest are compiled in.
  std::vector<Argument> constants;
  for (const auto& [name, value] : constants_of(job)) {
    if (value.numbers().size() != 1) constants.push_back(value);
  }
  if (is_page || !constants.empty()) code += runtime_code("embedded.js");
  // As code, the CPU's version needs no `eval`, which a page's policy may forbid.
  std::string compute = "undefined";
  for (auto& device : kernel["devices"]) {
    auto& plan = device["plan"];
    if (device["opener"] == "cpu") compute = compact(std::exchange(plan["source"], ""));
    if (device["name"] == "webgpu") plan["source"] = pack_shader(plan["source"]);
    if (!plan.contains("draws")) continue;
    for (auto& draw : plan["draws"]) draw["source"] = pack_shader(draw["source"]);
  }
  const bool is_picture = gives_picture(kernel);
  if (is_picture) code += runtime_code("present.js");
  const bool has_images = takes_images(kernel);
  if (has_images) code += runtime_code("images.js");
  const std::string data = std::regex_replace(kernel.dump(), std::regex("<(?=[/!])"), "\\u003c");
  return code + runtime_code("arguments.js") + runtime_code("pacing.js") +
         runtime_code("exported.js") +
         fmt::format(
             "const shipment = {{ kernel: {},\nconstants: {},\nopeners: {{ {} }},\n"
             "compute: {}{}{} }};\n",
             data, embedded(constants), openers, compute, is_picture ? ", present" : "",
             has_images ? ", readImage" : "");
}

std::string write_module(const Request& request) {
  const Job job = prepare(request);
  return "// Written by `cellwise export`.\n" +
         module_code(job, compiled_for_web(job, request.web), request.web, /*is_page=*/false) +
         "export const open = (options) => openKernel(shipment, options);\n"
         "export default openingRun(shipment);\n";
}

std::string write_page(Request request) {
  request.has_clock = true;
  std::erase_if(request.arguments, [](const Assignment& each) { return each.name == "time"; });
  request.web.fixed_sizes = true;
  const Job job = prepare(request);
  const nlohmann::json compiled = compiled_for_web(job, request.web);
  const Shape grid = job.kernel.grid()
                         ? *job.kernel.grid()
                         : std::ranges::find_if(job.arguments, is_array)->array().shape();
  if (grid.rank() != 2 || !gives_picture(compiled)) {
    throw ArgumentError(
        fmt::format("a page shows a picture, so kernel '{}' must call this.color or return four "
                    "floats, over a size WxH; a .mjs module can hold any kernel",
                    job.kernel.name()));
  }
  return fmt::format(R"({}<script type="module">
{}{}showKernel(shipment, {});
</script>
)",
                     web_sources().at("page.html"),
                     module_code(job, compiled, request.web, /*is_page=*/true),
                     runtime_code("page.js"), embedded(job.arguments));
}

}  // namespace

void export_kernel(const Request& request) {
  const std::string& path = request.output_files.at(0);
  const std::string extension = system::path_of(path).extension().string();
  if (extension == ".cwk") {
    const Job job = prepare(request);
    job.kernel.call(job.arguments);
    return io::save_kernel(path, job.kernel);
  }
  if (extension != ".mjs" && extension != ".html") {
    throw ArgumentError(
        fmt::format("cannot write {}: its name must end in .mjs, .html or .cwk", path));
  }
  // No device of this machine's plays a part.
  Request offline = request;
  offline.device = "reference";
  offline.is_for_web = true;
  const std::string text = extension == ".mjs" ? write_module(offline) : write_page(offline);
  io::save_bytes(path, std::as_bytes(std::span(text)));
}

}  // namespace cellwise::command
