#include "io/store.hpp"

#include "io/file_store.hpp"

namespace gguf64 {

std::unique_ptr<Store> open_store(const std::string& name) { return std::make_unique<FileStore>(name); }

Store::Handle& Reader::handle(const Store& store) {
  if (store_ != &store) {
    require_intact();
    handle_ = store.open(window_bytes_);
    store_ = &store;
  }
  return *handle_;
}

void Reader::require_intact() const {
  if (handle_) handle_->require_intact();
}

}  // namespace gguf64
