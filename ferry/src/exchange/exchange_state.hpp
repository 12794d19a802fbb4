#pragma once

#include <memory>
#include <string>
#include <vector>

#include "exchange/planning.hpp"

namespace ferry {

/// An exchange on one set of buffers.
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

  [[nodiscard]] bool started() const { return started_; }
  [[nodiscard]] const Schedule& schedule() const { return schedule_; }
  [[nodiscard]] const std::string& capture_obstacle() const { return capture_obstacle_; }

 private:
  struct Packers {
    const Port* port;
    Packer outgoing;
    Packer incoming;
  };

  void add_packers();
  void add_links();
  void share_findings();
  void check_capture() const;

  std::shared_ptr<Network> network_;
  Schedule schedule_;
  std::vector<Packers> packers_;
  std::vector<std::unique_ptr<Link>> links_;
  std::vector<Link*> unfinished_;
  std::string capture_obstacle_;
  bool shared_ = false;  ///< Some rank holds another's memory or events.
  bool started_ = false;
};

}  // namespace ferry
