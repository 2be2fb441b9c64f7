#include "backends/cuda/launch_queue.hpp"

#include <algorithm>
#include <utility>

namespace cellwise::cuda {
namespace {

/// A shorter graph saves nothing, and the GPU would be idle while a longer one is gathered.
constexpr std::size_t kShortestGraph = 4;
constexpr std::size_t kLongestGraph = 120;
constexpr std::size_t kMostSequences = 32;

/// Calls `use` with a KernelNode. The driver only reads the parameter, and copies it at once.
void with_node(const Dispatch& dispatch, const auto& use) {
  void* parameter = const_cast<std::int32_t*>(dispatch.parameter.data());
  KernelNode node{.function = dispatch.function,
                  .shared_bytes = static_cast<unsigned>(dispatch.shared_bytes),
                  .parameters = &parameter};
  std::ranges::copy(dispatch.groups, node.groups.begin());
  std::ranges::copy(dispatch.threads, node.threads.begin());
  use(node);
}

}  // namespace

LaunchQueue::~LaunchQueue() {
  release(context_, [this] { std::ranges::for_each(sequences_, destroy); });
}

void LaunchQueue::add(const Dispatch& dispatch) {
  const std::scoped_lock lock(mutex_);
  if (gatherers_ == 0) return launch(dispatch);
  held_.push_back(dispatch);
  if (held_.size() == kLongestGraph) submit();
}

void LaunchQueue::begin_gathering() {
  const std::scoped_lock lock(mutex_);
  ++gatherers_;
}

void LaunchQueue::end_gathering() {
  const std::scoped_lock lock(mutex_);
  --gatherers_;
  submit();
}

CUstream_st* LaunchQueue::stream() {
  const std::scoped_lock lock(mutex_);
  submit();
  return context_.stream;
}

void LaunchQueue::forget(CUfunc_st* function) {
  const std::scoped_lock lock(mutex_);
  submit();
  sequences_.remove_if([&](Sequence& each) {
    const bool uses_it = std::ranges::count(each.dispatches, function, &Dispatch::function) > 0;
    if (uses_it) destroy(each);
    return uses_it;
  });
}

void LaunchQueue::launch(const Dispatch& dispatch) const {
  with_node(dispatch, [&](const KernelNode& node) {
    const auto [function, groups, threads, shared_bytes, parameters, extra] = node;
    check(driver().LaunchKernel(function, groups[0], groups[1], groups[2], threads[0], threads[1],
                                threads[2], shared_bytes, context_.stream, parameters, extra),
          "launch a kernel");
  });
}

void LaunchQueue::submit() {
  if (held_.empty()) return;
  std::vector<Dispatch> dispatches = std::exchange(held_, {});
  const auto known = std::ranges::find_if(sequences_, [&](const Sequence& each) {
    return std::ranges::equal(each.dispatches, dispatches, {}, &Dispatch::function,
                              &Dispatch::function);
  });
  if (known == sequences_.end()) {
    for (const Dispatch& dispatch : dispatches) launch(dispatch);
    if (dispatches.size() >= kShortestGraph) sequences_.push_front({std::move(dispatches)});
    if (sequences_.size() <= kMostSequences) return;
    destroy(sequences_.back());
    return sequences_.pop_back();
  }

  sequences_.splice(sequences_.begin(), sequences_, known);
  if (known->executable == nullptr) instantiate(*known);
  for (std::size_t i = 0; i < dispatches.size(); ++i) {
    if (dispatches[i] == known->dispatches[i]) continue;
    with_node(dispatches[i], [&](const KernelNode& node) {
      check(driver().GraphExecKernelNodeSetParams(known->executable, known->nodes[i], &node),
            "update a graph");
    });
    known->dispatches[i] = std::move(dispatches[i]);
  }
  check(driver().GraphLaunch(known->executable, context_.stream), "launch a graph");
  ++graph_launches_;
}

void LaunchQueue::instantiate(Sequence& sequence) {
  destroy(sequence);
  check(driver().GraphCreate(&sequence.graph, 0), "make a graph");
  std::vector<CUgraphNode_st*>& nodes = sequence.nodes;
  nodes.assign(sequence.dispatches.size(), nullptr);
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    with_node(sequence.dispatches[i], [&](const KernelNode& node) {
      check(driver().GraphAddKernelNode(&nodes[i], sequence.graph, i > 0 ? &nodes[i - 1] : nullptr,
                                        i > 0 ? 1 : 0, &node),
            "make a graph");
    });
  }
  check(driver().GraphInstantiateWithFlags(&sequence.executable, sequence.graph, 0),
        "make a graph");
}

void LaunchQueue::destroy(Sequence& sequence) {
  if (sequence.executable != nullptr)
    driver().GraphExecDestroy(std::exchange(sequence.executable, nullptr));
  if (sequence.graph != nullptr) driver().GraphDestroy(std::exchange(sequence.graph, nullptr));
}

}  // namespace cellwise::cuda
