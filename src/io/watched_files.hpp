#pragma once

#include <sys/stat.h>

#include <map>
#include <string>

namespace sonotile::core {

/// The files of an input, which must not change while they are read. Each is held under the shared
/// lock that HDF5's readers take, where the file system has locks. Not all writers heed that lock,
/// so sizes and times of modification are compared too.
class WatchedFiles {
 public:
  /// `label` names the input in errors. Throws an Error if a writer has the file open.
  WatchedFiles(const std::string& path, std::string label);

  /// Watches a file that the input refers to, likewise.
  void add_referred(const std::string& path);

  /// Throws an Error if a file has changed. The input itself is read through a descriptor, so it
  /// may be renamed or removed. HDF5 opens the others by name again and again.
  void require_unchanged() const;
  /// Also requires that the input's name has not passed to another file.
  void require_unchanged_and_in_place() const;
  /// Lets writers in. Changes are still noticed.
  void unlock() const;
  /// Identifies the files in a way that does not depend on the host.
  [[nodiscard]] std::string stamps() const;

 private:
  /// A file that cannot be opened is not watched, since reading it will fail with the reason.
  class File {
   public:
    explicit File(const std::string& path);
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();

    [[nodiscard]] bool being_written() const { return being_written_; }
    [[nodiscard]] bool changed() const;
    [[nodiscard]] bool replaced() const;
    [[nodiscard]] std::string stamp() const;
    void unlock() const;

   private:
    std::string path_;
    int descriptor_;
    bool being_written_;
    struct stat status_{};
  };

  [[noreturn]] void report_change(const std::string& what) const;

  std::string label_;
  File input_;
  std::map<std::string, File> referred_;
};

}  // namespace sonotile::core
