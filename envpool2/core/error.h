// The one exception that the core throws at its callers.
#ifndef ENVPOOL2_CORE_ERROR_H_
#define ENVPOOL2_CORE_ERROR_H_

#include <sstream>
#include <stdexcept>
#include <string>

namespace ep2 {

// Named after the Python exceptions that they become. kRefused is for values
// that the task itself has refused, and is both kValue and kRuntime there.
enum class Fault {
  kValue,
  kType,
  kIndex,
  kRuntime,
  kInterrupt,
  kMemory,
  kRefused
};

class Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& message)
      : std::runtime_error(message), fault_(fault) {}
  Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

template <typename... Parts>
std::string Join(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

template <typename... Parts>
[[noreturn]] __attribute__((cold, noinline)) void Throw(Fault fault,
                                                        const Parts&... parts) {
  throw Error(fault, Join(parts...));
}

}  // namespace ep2

#endif  // ENVPOOL2_CORE_ERROR_H_
