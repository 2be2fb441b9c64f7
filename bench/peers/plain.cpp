// plain.cu as loops on all cores. Each case is compiled for its sizes, on the machine that runs it.

#include <dlfcn.h>
#include <sys/mman.h>

#include <cstdlib>
#include <iterator>
#include <memory>
#include <sstream>

#include "peers/host_peer.hpp"
#include "support/process.hpp"
#include "support/scratch_folder.hpp"

namespace cellwise::bench {
namespace {

using Entry = void (*)(void* const* arrays);

/// Nine cache lines. Arrays that start at the same place in a page evict each other from the cache,
/// which halves the speed of some loops.
constexpr std::size_t kStagger = 144;

/// The library stays loaded, since OpenMP's threads outlive a call.
Entry compile(const HostJob& job) {
  const tools::ScratchFolder scratch;
  const std::string library = scratch.path() + "/plain.so";
  std::istringstream words(PEER_COMPILER " -std=c++17 -shared -fPIC -x c++ - -o");
  std::vector<std::string> command{std::istream_iterator<std::string>(words), {}};
  command.push_back(library);
  const tools::Finished compiler = tools::run_process(command, job.plain);
  if (compiler.status != 0) throw std::runtime_error(compiler.errors);

  void* handle = dlopen(library.c_str(), RTLD_NOW);
  if (handle == nullptr) throw std::runtime_error(dlerror());
  return reinterpret_cast<Entry>(dlsym(handle, "run"));
}

/// In huge pages where the system has them, as NumPy's arrays are.
std::shared_ptr<void> allocate(std::size_t count) {
  constexpr std::size_t kPage = 4096;
  const std::size_t bytes = (count * sizeof(float) / kPage + 1) * kPage;
  std::shared_ptr<void> memory(std::aligned_alloc(kPage, bytes), std::free);
  if (memory == nullptr) throw std::bad_alloc();
  madvise(memory.get(), bytes, MADV_HUGEPAGE);
  return memory;
}

std::optional<HostKernel> plain_kernel(const HostJob& job) {
  std::vector<std::shared_ptr<void>> owners;
  std::vector<void*> addresses;
  std::vector<HostArray> arrays;
  for (const std::size_t count : job.counts) {
    const std::size_t offset = kStagger * arrays.size();
    auto* memory = static_cast<float*>(owners.emplace_back(allocate(offset + count)).get());
    addresses.push_back(arrays.emplace_back(memory + offset, count).data());
  }
  return HostKernel{job.name,
                    [entry = compile(job), owners, addresses] { entry(addresses.data()); },
                    {arrays.begin(), arrays.end() - 1},
                    arrays.back()};
}

}  // namespace
}  // namespace cellwise::bench

int main(int argc, char** argv) {
  return cellwise::bench::serve(argv[argc - 1], PEER_COMPILER, cellwise::bench::plain_kernel);
}
