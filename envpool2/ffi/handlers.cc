#include "envpool2/ffi/handlers.h"

#include <exception>
#include <string>

#include "envpool2/core/borrowed.h"
#include "envpool2/core/error.h"
#include "envpool2/ffi/cuda_staging.h"
#include "envpool2/ffi/supervisor.h"
#include "xla/ffi/api/ffi.h"

namespace ep2 {
namespace {

namespace ffi = xla::ffi;

Operand OperandOf(const ffi::AnyBuffer& buffer) {
  const auto with = [&buffer](ep2_dtype dtype) {
    return Operand{buffer.untyped_data(), dtype, buffer.element_count()};
  };
  switch (buffer.element_type()) {
    case ffi::PRED:
      return with(EP2_BOOL);
    case ffi::S8:
      return with(EP2_INT8);
    case ffi::U8:
      return with(EP2_UINT8);
    case ffi::S16:
      return with(EP2_INT16);
    case ffi::U16:
      return with(EP2_UINT16);
    case ffi::F16:
      return with(EP2_FLOAT16);
    case ffi::S32:
      return with(EP2_INT32);
    case ffi::U32:
      return with(EP2_UINT32);
    case ffi::S64:
      return with(EP2_INT64);
    case ffi::U64:
      return with(EP2_UINT64);
    case ffi::F32:
      return with(EP2_FLOAT32);
    case ffi::F64:
      return with(EP2_FLOAT64);
    default:
      Throw(Fault::kType, "an operand has a dtype that no pool uses");
  }
}

ffi::ErrorCode CodeOf(Fault fault) {
  switch (fault) {
    case Fault::kValue:
    case Fault::kType:
    case Fault::kIndex:
    case Fault::kRefused:
      return ffi::ErrorCode::kInvalidArgument;
    case Fault::kMemory:
      return ffi::ErrorCode::kResourceExhausted;
    case Fault::kInterrupt:
      return ffi::ErrorCode::kCancelled;
    default:
      return ffi::ErrorCode::kFailedPrecondition;
  }
}

// Hands `execute` the decoded call, and turns exceptions into XLA errors.
template <typename Execute>
ffi::Error Handle(Operation operation, ffi::RemainingArgs inputs,
                  ffi::RemainingRets outputs, uint64_t signature,
                  uint32_t extras, const Launch& launch, Execute execute) {
  const auto fail = [](ffi::ErrorCode code, const std::exception& error) {
    return ffi::Error(code, std::string("envpool2: ") + error.what());
  };
  try {
    Borrowed<Call> reused;
    Call& call = *reused;
    call.operation = operation;
    call.signature = signature;
    call.extras = extras;
    call.launch = launch;
    call.inputs.clear();
    call.outputs.clear();
    for (size_t i = 0; i < inputs.size(); ++i) {
      call.inputs.push_back(OperandOf(*inputs.get<ffi::AnyBuffer>(i)));
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      call.outputs.push_back(OperandOf(**outputs.get<ffi::AnyBuffer>(i)));
    }
    execute(call);
    return ffi::Error::Success();
  } catch (const Error& error) {
    return fail(CodeOf(error.fault()), error);
  } catch (const std::exception& error) {
    return fail(ffi::ErrorCode::kInternal, error);
  }
}

auto BindCall() {
  return ffi::Ffi::Bind()
      .RemainingArgs()
      .RemainingRets()
      .Attr<uint64_t>("signature")
      .Attr<uint32_t>("extras")
      .Attr<int32_t>("devices")
      .Ctx<ffi::RunId>()
      .Ctx<ffi::DeviceOrdinal>();
}

ffi::Ffi* BindCpu(Operation operation) {
  return BindCall()
      .To([operation](ffi::RemainingArgs inputs, ffi::RemainingRets outputs,
                      uint64_t signature, uint32_t extras, int32_t devices,
                      ffi::RunId run, int32_t device) {
        return Handle(operation, inputs, outputs, signature, extras,
                      {run.run_id, device, devices}, Supervise);
      })
      .release();
}

// Not command-buffer compatible: replaying a CUDA graph would skip the step.
ffi::Ffi* BindCuda(Operation operation) {
  return BindCall()
      .Ctx<ffi::PlatformStream<cuda::Stream>>()
      .To([operation](ffi::RemainingArgs inputs, ffi::RemainingRets outputs,
                      uint64_t signature, uint32_t extras, int32_t devices,
                      ffi::RunId run, int32_t device, cuda::Stream stream) {
        return Handle(
            operation, inputs, outputs, signature, extras,
            {run.run_id, device, devices},
            [stream](const Call& call) { ExecuteStaged(call, stream); });
      })
      .release();
}

using Bind = ffi::Ffi* (*)(Operation);

template <Bind bind, Operation operation>
XLA_FFI_Error* Entry(XLA_FFI_CallFrame* frame) {
  static ffi::Ffi* const handler = bind(operation);
  return handler->Call(frame);
}

template <Bind bind>
void* EntryFor(Operation operation) {
  XLA_FFI_Handler* const entries[] = {
      Entry<bind, Operation::kReset>,     Entry<bind, Operation::kStep>,
      Entry<bind, Operation::kSend>,      Entry<bind, Operation::kRecv>,
      Entry<bind, Operation::kGetState>,  Entry<bind, Operation::kSetState>,
      Entry<bind, Operation::kSetParams>, Entry<bind, Operation::kPure>,
      Entry<bind, Operation::kGetFields>, Entry<bind, Operation::kSetFields>};
  return reinterpret_cast<void*>(entries[static_cast<int>(operation)]);
}

}  // namespace

void* CpuHandler(Operation operation) { return EntryFor<BindCpu>(operation); }
void* CudaHandler(Operation operation) { return EntryFor<BindCuda>(operation); }

}  // namespace ep2
