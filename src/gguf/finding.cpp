#include "gguf/finding.hpp"

namespace gguf64 {
namespace {

template <class Base>
struct RefusalAs : Base, Refusal {
  explicit RefusalAs(const Finding& cause) : Base(cause.message), Refusal{cause} {}
};

}  // namespace

void Finding::raise() const {
  if (code.severity == Severity::kError) throw RefusalAs<DataError>(*this);
  throw RefusalAs<Error>(*this);
}

}  // namespace gguf64
