#include "backends/cpu/processor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backends/cpu/llvm_library.hpp"
#include "cellwise/error.hpp"
#include "ir/targets.hpp"
#include "system/system.hpp"

namespace cellwise::backends {
namespace {

Processor host_processor() {
  // Every ARM64 processor has NEON, though LLVM lists no features on macOS. A name may also imply
  // SVE where the system has turned that off.
  return {take_message(llvm().GetHostCPUName()),
          kIsArm ? "+neon,-sve" : take_message(llvm().GetHostCPUFeatures())};
}

int known_or(std::int64_t bytes, int usual) {
  return bytes > 0 ? static_cast<int>(std::min<std::int64_t>(bytes, 1 << 30)) : usual;
}

}  // namespace

Processor Processor::choose(std::string_view isa) {
  Processor host = host_processor();
  if (isa.empty()) return host;
  if (isa != "avx2" && isa != "sse4")
    throw DeviceError("what follows the colon must be avx2, sse4 or a number of threads");
  if (!host.has(isa == "avx2" ? "avx2" : "sse4.2"))
    throw DeviceError(fmt::format("this processor lacks {}", isa));
  return isa == "avx2" ? Processor{"x86-64-v3", "+avx2,+fma"} : Processor{"x86-64-v2", "+sse4.2"};
}

bool Processor::has(std::string_view feature) const {
  return (features + ",").find(fmt::format("+{},", feature)) != std::string::npos;
}

ir::Target Processor::target() const {
  const bool avx512 = has("avx512f");
  const system::CacheSizes caches = system::cache_sizes();
  ir::Target target = ir::targets::cpu();
  target.vector_lanes = avx512 ? 16 : has("avx2") ? 8 : 4;
  target.vector_registers = avx512 || has("neon") ? 32 : 16;
  target.fuses_multiply_add = has("fma") || has("neon");
  target.estimates_inverse_sqrt = avx512;
  const bool avx = has("avx") || has("avx2");
  target.least_masked_bytes = has("avx512bw") ? 1 : avx ? 4 : ir::Target::kUnlimited;
  target.core_cache_bytes = known_or(caches.core, target.core_cache_bytes);
  target.shared_cache_bytes = known_or(caches.shared, target.shared_cache_bytes);
  target.faults.mistakes_selections = kIsArm;
  target.faults.ignores_known_masks = avx && !avx512;
  return target;
}

}  // namespace cellwise::backends
