#pragma once

#include <memory>
#include <vector>

#include "exchange/planning.hpp"

namespace ferry {

class Exchange::State {
 public:
  State(std::shared_ptr<Network> network, const std::vector<Plan>& plans,
        Substitution substitution);
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State();

  void start();
  void advance();
  void finish();
  [[nodiscard]] std::vector<Transport> transports() const;

 private:
  std::shared_ptr<Network> network_;
  Schedule schedule_;
  std::vector<std::unique_ptr<Link>> links_;
  std::vector<Link*> unfinished_;
  bool shared_ = false;  ///< Some rank holds another's memory or events.
  bool started_ = false;
};

}  // namespace ferry
