#include "runtime/group/whole_call.hpp"

#include <fmt/core.h>

#include "runtime/group/exchange.hpp"
#include "runtime/group/group_call.hpp"

namespace cellwise::runtime::group {

void run_on_first(const Call& call, Members& members, std::span<AnyArray> results) {
  std::vector<Argument> arguments = all_arguments(call);
  const std::size_t inputs = arguments.size();
  arguments.insert(arguments.end(), results.begin(), results.end());

  Exchange exchange(members);
  std::vector<Source> sources(arguments.size());
  const auto whole = [](const AnyArray& array) {
    return Slab::of_all(static_cast<std::int64_t>(Access::bytes(array)));
  };
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const AnyArray& array = arguments[i].array();
    if (!array || SplitBuffer::of(array).shares.empty()) continue;
    const Parts& shares = SplitBuffer::of(array).shares;
    const auto purpose = [&call] {
      return fmt::format("{} needs its arrays whole on the first member", call.program().name());
    };
    sources[i] = shares[0].slab.bytes() == whole(array).bytes() && whole(array).bytes() > 0
                     ? Source{shares.data()}
                     : Source{.fetch = exchange.add({0, &shares, whole(array), purpose})};
  }

  Faults faults = call.inherited_faults();
  Arrays computed;
  const auto launch = [&] {
    if (!members.is_own(0)) return;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const AnyArray array = arguments[i].array();
      if (!array) continue;
      const bool has_source = sources[i].part != nullptr || sources[i].is_fetched();
      const auto memory = has_source ? exchange.part(sources[i]).memory : nullptr;
      arguments[i] = memory ? Access::array(memory, array.shape(), array.element())
                            : Access::allocate(members.device(0), array.shape(), array.element());
      if (i >= inputs) computed.push_back(arguments[i].array());
    }
    const AnyKernel kernel = call.placed_kernel().on(members.device(0));
    Call(kernel, std::span(arguments).first(inputs)).launch(computed);
    collect_faults(computed, faults);
  };
  exchange.run(step_of(call, fingerprint_of(call.program().name())), {.afterwards = launch});

  for (std::size_t i = 0; i < results.size(); ++i) {
    Parts parts(members.count());
    parts[0] = {whole(results[i]), computed.empty() ? nullptr : Access::memory(computed[i])};
    SplitBuffer::of(results[i]).replace(std::move(parts));
    Access::memory(results[i])->faults = faults;
  }
}

}  // namespace cellwise::runtime::group
