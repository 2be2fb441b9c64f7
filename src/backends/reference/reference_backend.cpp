#include "backends/reference/reference_backend.hpp"

#include <limits>

#include "backends/host/host_backend.hpp"
#include "backends/reference/interpreter.hpp"

namespace cellwise::backends {
namespace {

struct Interpreted final : Executable {
  explicit Interpreted(ir::Function source) : function(std::move(source)) {}

  ir::Function function;
};

class ReferenceBackend final : public HostBackend {
 public:
  const Description& description() const override { return description_; }

  std::unique_ptr<Executable> compile(const ir::Function& program) override {
    return std::make_unique<Interpreted>(program);
  }

  void launch(Executable& executable, const Launch& launch) override {
    const ir::FaultRecord fault =
        interpret(static_cast<Interpreted&>(executable).function, launch.uniforms,
                  addresses_of(launch.inputs), addresses_of(launch.outputs),
                  [&] { launch.throw_if_stopped(); });
    if (fault.raised != 0) upload(*launch.faults, std::as_bytes(std::span(&fault, 1)));
  }

 private:
  Description description_{.model = "interpreter",
                           .max_buffer_bytes = std::numeric_limits<std::size_t>::max(),
                           .is_synchronous = true,
                           .target = ir::targets::interpreter()};
};

}  // namespace

std::unique_ptr<Backend> open_reference() { return std::make_unique<ReferenceBackend>(); }

}  // namespace cellwise::backends
