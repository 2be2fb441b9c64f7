#pragma once

#include <map>
#include <string>
#include <tuple>

#include "frontend/common/source.hpp"

namespace cellwise::frontend {

/// Numbers one call, variable or allocation of the inlined program. A node of a helper that is
/// inlined twice has two sites.
using Site = int;
/// No site has this number. As a context, it stands for the top level.
inline constexpr Site kNoSite = 0;

/// Gives out sites. A front end that lowers a kernel repeatedly to infer its types keeps one of
/// these throughout, so that what it infers about a site still applies in the next attempt.
class Sites {
 public:
  /// The site of a node in the current context. `part` tells apart several sites of one node.
  Site of(NodeId node, const std::string& part = {}) { return within(context_, node, part); }

  Site within(Site context, NodeId node, const std::string& part = {}) {
    return sites_.try_emplace({context, node, part}, sites_.size() + 1).first->second;
  }

  /// The calling context: the site of the call, or other copy of code, that is being lowered.
  Site context() const { return context_; }
  void set_context(Site context) { context_ = context; }

 private:
  std::map<std::tuple<Site, NodeId, std::string>, Site> sites_;
  Site context_ = kNoSite;
};

}  // namespace cellwise::frontend
