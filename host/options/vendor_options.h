#pragma once

#include <any>
#include <map>
#include <typeindex>

namespace npusim {

// The values of options that only one vendor's tools have, by the type in which its family keeps
// them.
class VendorOptions {
 public:
  template <typename Values>
  Values& of() {
    const auto is_usual = [](const std::any& held) {
      return std::any_cast<const Values&>(held) == Values();
    };
    return std::any_cast<Values&>(
        held_.try_emplace(typeid(Values), Held{Values(), is_usual}).first->second.values);
  }

  template <typename Values>
  Values get() const {
    const auto found = held_.find(typeid(Values));
    return found == held_.end() ? Values() : std::any_cast<const Values&>(found->second.values);
  }

  bool any_given() const {
    for (const auto& [type, held] : held_) {
      if (!held.is_usual(held.values)) return true;
    }
    return false;
  }

 private:
  struct Held {
    std::any values;
    bool (*is_usual)(const std::any&);
  };
  std::map<std::type_index, Held> held_;
};

}  // namespace npusim
