#include "run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cellwise/group.hpp>
#include <cellwise/io.hpp>
#include <random>

#include "job.hpp"
#include "json_values.hpp"
#include "levels.hpp"
#include "python_job.hpp"
#include "rounding.hpp"
#include "warning.hpp"

namespace cellwise::command {
namespace {

/// So that a second call draws the same numbers.
AnyKernel seeded(const AnyKernel& kernel) {
  Options options = kernel.options();
  std::random_device entropy;
  if (!options.seed) options.seed = std::uniform_int_distribution<std::uint64_t>()(entropy);
  return kernel.with(options);
}

/// Floats that are computed from a 16-bit image lie between levels, and so cannot ask for 16 bits.
std::optional<int> png_depth_of(const Request& request, const Job& job) {
  if (request.png_depth || !is_float(request.output_type.value_or(Storage::Float32)))
    return request.png_depth;
  if (job.reads_16_bit_image || std::ranges::any_of(inputs_of(job), is_16_bit_image)) return 16;
  return std::nullopt;
}

/// Of several processes, all take part in reading, and the first prints.
void print_once(const AnyArray& array) {
  const Device device = array.device();
  if (group::process_count(device) == 1) return print_json(array);
  const Mapped<std::byte> bytes = array.map<std::byte>();
  if (group::process(device) == 0)
    print_json(Device::open("reference").borrow(bytes, array.shape(), array.element()));
}

}  // namespace

void run(const Request& request) {
  Job job = prepare(request);
  job.kernel = seeded(job.kernel);
  const std::vector<AnyArray> results = job.kernel.call(job.arguments);
  const std::vector<std::string>& files = request.output_files;
  if (!files.empty() && files.size() != results.size()) {
    throw UsageError(
        fmt::format("give -o once for each output: kernel '{}' has {}, and -o is given {}",
                    job.kernel.name(), results.size(), files.size()));
  }
  for (auto file = files.begin(); file != files.end(); ++file) {
    if (std::count(files.begin(), file, *file) == 1)
      warn(fmt::format("-o names '{}' more than once, and it keeps only the last output", *file));
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    files.empty() ? print_once(results[i])
                  : io::save(files[i], results[i], {.png_depth = png_depth_of(request, job)});
  }
  // Written arrays keep their own type, and come after what the kernel returns.
  if (!is_python(request) && results.size() > request.accumulators.size() + request.slices.size()) {
    warn_of_rounded_results(job, results.front());
  }
}

}  // namespace cellwise::command
