#include "gguf/finding.hpp"

namespace gguf64 {
namespace {

template <class Base>
struct RefusalAs : Base, Refusal {
  explicit RefusalAs(const Finding& cause) : Base(cause.message, cause.remedy), Refusal{cause} {}
};

}  // namespace

Finding Finding::with(Remedy suggested) const {
  Finding finding = *this;
  finding.remedy = suggested;
  return finding;
}

bool Finding::is_graver_than(const Finding* other) const {
  return other == nullptr || code.severity < other->code.severity;
}

void Finding::raise() const {
  if (code.severity == Severity::kError) throw RefusalAs<DataError>(*this);
  throw RefusalAs<Error>(*this);
}

}  // namespace gguf64
