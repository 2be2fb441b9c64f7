#include "backends/cpu/jit.hpp"

#include <fmt/core.h>

#include <bit>

#include "backends/cpu/llvm_library.hpp"
#include "cellwise/error.hpp"
#include "system/system.hpp"

namespace cellwise::backends {
namespace {

/// Our own passes have vectorised, unrolled and shared values, so little is left to do.
std::string passes_for(Effort effort) {
  return fmt::format("function(sroa,early-cse,simplifycfg,instsimplify,{}simplifycfg)",
                     effort == Effort::Full ? "loop(loop-rotate)," : "");
}

template <typename T, typename Result>
auto own(T* object, Result (*dispose)(T*)) {
  return std::unique_ptr<T, Result (*)(T*)>(object, dispose);
}

template <typename Failure>
void check(LLVMErrorRef error) {
  if (error == nullptr) return;
  const auto message = own(llvm().GetErrorMessage(error), llvm().DisposeErrorMessage);
  throw Failure(fmt::format("LLVM: {}", message.get()));
}

void check(LLVMBool failed, char* const& message) {
  if (failed != 0) throw InternalError(fmt::format("LLVM: {}", take_message(message)));
}

void note_warning(LLVMDiagnosticInfoRef diagnostic, void* warnings) {
  if (llvm().GetDiagInfoSeverity(diagnostic) > LLVMDSWarning) return;
  *static_cast<std::string*>(warnings) += take_message(llvm().GetDiagInfoDescription(diagnostic));
}

LLVMMemoryBufferRef copy_to_buffer(const void* data, std::size_t size) {
  return llvm().CreateMemoryBufferWithMemoryRangeCopy(static_cast<const char*>(data), size,
                                                      "kernel");
}

}  // namespace

std::string llvm_version() {
  unsigned major = 0, minor = 0, patch = 0;
  llvm().GetVersion(&major, &minor, &patch);
  return fmt::format("{}.{}.{}", major, minor, patch);
}

std::vector<std::byte> compile_object(std::string_view assembly, const Processor& processor,
                                      Effort effort) {
  const LlvmLibrary& api = llvm();
  char* message = nullptr;
  const std::string triple = take_message(api.GetDefaultTargetTriple());
  LLVMTargetRef target = nullptr;
  check(api.GetTargetFromTriple(triple.c_str(), &target, &message), message);
  const auto machine =
      own(api.CreateTargetMachine(
              target, triple.c_str(), processor.name.c_str(), processor.features.c_str(),
              effort == Effort::Least ? LLVMCodeGenLevelNone : LLVMCodeGenLevelDefault,
              LLVMRelocPIC, LLVMCodeModelSmall),
          api.DisposeTargetMachine);

  const auto context = own(api.ContextCreate(), api.ContextDispose);
  std::string warnings;
  api.ContextSetDiagnosticHandler(context.get(), note_warning, &warnings);
  LLVMModuleRef parsed = nullptr;
  check(api.ParseIRInContext(context.get(), copy_to_buffer(assembly.data(), assembly.size()),
                             &parsed, &message),
        message);
  const auto module = own(parsed, api.DisposeModule);
  api.AddTargetDependentFunctionAttr(api.GetFirstFunction(parsed), "probe-stack",
                                     system::stack_probe());
  api.SetTarget(parsed, triple.c_str());
  api.SetModuleDataLayout(
      parsed, own(api.CreateTargetDataLayout(machine.get()), api.DisposeTargetData).get());

  const auto options = own(api.CreatePassBuilderOptions(), api.DisposePassBuilderOptions);
  if (effort != Effort::Least) {
    check<InternalError>(
        api.RunPasses(parsed, passes_for(effort).c_str(), machine.get(), options.get()));
  }

  LLVMMemoryBufferRef emitted = nullptr;
  check(api.TargetMachineEmitToMemoryBuffer(machine.get(), parsed, LLVMObjectFile, &message,
                                            &emitted),
        message);
  const auto object = own(emitted, api.DisposeMemoryBuffer);
  if (!warnings.empty()) throw DeviceError(warnings);
  const auto* bytes = reinterpret_cast<const std::byte*>(api.GetBufferStart(emitted));
  return {bytes, bytes + api.GetBufferSize(emitted)};
}

LinkedObject::LinkedObject(std::span<const std::byte> object, const char* entry) {
  const LlvmLibrary& api = llvm();
  LLVMOrcLLJITRef jit = nullptr;
  check<DeviceError>(api.OrcCreateLLJIT(&jit, nullptr));
  jit_ = own(jit, api.OrcDisposeLLJIT);
  check<DeviceError>(api.OrcLLJITAddObjectFile(jit, api.OrcLLJITGetMainJITDylib(jit),
                                               copy_to_buffer(object.data(), object.size())));
  LLVMOrcExecutorAddress address = 0;
  check<DeviceError>(api.OrcLLJITLookup(jit, &address, entry));
  entry_ = std::bit_cast<void*>(static_cast<std::uintptr_t>(address));
}

}  // namespace cellwise::backends
