// Contexts, and the names that objects own in them.

#include <epoxy/gl.h>

#include <utility>

#include "backends/gles/driver.hpp"

namespace cellwise::gl {

Context Context::create(ContextOptions options) {
  return Context(std::make_shared<Driver>(options));
}

Context Context::adopt() { return Context(std::make_shared<Driver>()); }

Version Context::version() const { return driver()->capabilities().version; }

void Context::run(const std::function<void()>& calls) const { driver()->run(calls); }

const std::shared_ptr<Driver>& Context::driver() const {
  unless_moved(driver_);
  return driver_;
}

Object::Object(const Context& context, Deleter deleter)
    : driver_(context.driver()), deleter_(deleter) {}

Object::Object(Object&& other) noexcept
    : id_(std::exchange(other.id_, 0)),
      driver_(std::move(other.driver_)),
      deleter_(other.deleter_) {}

Object& Object::operator=(Object&& other) noexcept {
  Object taken(std::move(other));
  std::swap(id_, taken.id_);
  std::swap(driver_, taken.driver_);
  std::swap(deleter_, taken.deleter_);
  return *this;
}

Object::~Object() {
  if (id_ == 0 || deleter_ == nullptr) return;
  driver_->dispose([deleter = deleter_, id = id_] { deleter(id); });
}

Driver& Object::driver() const { return unless_moved(driver_); }

}  // namespace cellwise::gl
