#include "frontend/js/syntax/loop_bounds.hpp"

#include <algorithm>
#include <set>
#include <vector>

namespace cellwise::js {

bool has_fixed_bounds(const Node& loop, const std::function<bool(const Node&)>& is_constant) {
  if (std::ranges::count(loop.children, nullptr) > 0) return false;
  std::set<const Symbol*> followed;
  for (std::vector<const Node*> pending{&loop[0], &loop[1]}; !pending.empty();) {
    const Node* node = pending.back();
    pending.pop_back();
    if (node == nullptr || node->is_function()) continue;
    if (node->kind == Kind::Member && (*node)[1].kind == Kind::String &&
        (*node)[1].text == "length") {
      continue;
    }
    pending.insert(pending.end(), node->children.begin(), node->children.end());

    // A variable depends on whatever its initialiser depends on.
    const Symbol* symbol = node->symbol;
    if (symbol == nullptr || symbol->owner == nullptr || !followed.insert(symbol).second) continue;
    if (symbol->role != Symbol::Role::Parameter) {
      pending.push_back(symbol->declaration->children[1]);
    } else if (!is_constant(*node)) {
      return false;
    }
  }
  return true;
}

}  // namespace cellwise::js
