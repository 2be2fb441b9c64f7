#pragma once

#include <list>
#include <mutex>
#include <vector>

#include "backends/cuda/context.hpp"

namespace cellwise::cuda {

/// One launch of a kernel.
struct Dispatch {
  CUfunc_st* function = nullptr;
  ir::Extent3 groups{};
  ir::Extent3 threads{};
  int shared_bytes = 0;
  std::vector<std::int32_t> parameter;

  friend bool operator==(const Dispatch&, const Dispatch&) = default;
};

/// Gives launches to a stream. While it gathers, it holds them back, and a sequence of kernels that
/// it has seen before goes as one CUDA graph, with only the changed launches set anew. Its methods
/// need the context to be current.
class LaunchQueue {
 public:
  explicit LaunchQueue(const Context& context) : context_(context) {}
  LaunchQueue(const LaunchQueue&) = delete;
  LaunchQueue& operator=(const LaunchQueue&) = delete;
  ~LaunchQueue();

  void add(const Dispatch& dispatch);
  /// These nest.
  void begin_gathering();
  void end_gathering();
  /// The stream, once it has all the launches so far. Any other work must be queued through this.
  CUstream_st* stream();
  /// Call it before a kernel is unloaded.
  void forget(CUfunc_st* function);

  int graph_launches() const { return graph_launches_; }

 private:
  /// It has no graph until it comes for the second time.
  struct Sequence {
    std::vector<Dispatch> dispatches;
    std::vector<CUgraphNode_st*> nodes{};
    CUgraph_st* graph = nullptr;
    CUgraphExec_st* executable = nullptr;
  };

  void submit();
  void launch(const Dispatch& dispatch) const;
  static void instantiate(Sequence& sequence);
  static void destroy(Sequence& sequence);

  const Context& context_;
  std::mutex mutex_;
  int gatherers_ = 0;
  std::vector<Dispatch> held_;
  /// The latest first.
  std::list<Sequence> sequences_;
  std::atomic<int> graph_launches_ = 0;
};

}  // namespace cellwise::cuda
