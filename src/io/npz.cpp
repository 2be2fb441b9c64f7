// A .npz file is a zip archive of .npy files.

#include <fmt/format.h>
#include <zip.h>

#include <algorithm>
#include <map>
#include <memory>

#include "io/formats.hpp"

namespace cellwise::io {
namespace {

/// An array may unpack to the larger of this and a multiple of the archive's size.
constexpr std::uint64_t kMaxUnpackedBytes = std::uint64_t{2} << 30;
constexpr std::uint64_t kMaxExpansion = 32;
constexpr std::size_t kMaxListedNames = 100;

struct CloseZip {
  void operator()(zip_t* archive) const { zip_discard(archive); }
  void operator()(zip_source_t* source) const { zip_source_free(source); }
  void operator()(zip_file_t* member) const { zip_fclose(member); }
};

template <typename Handle>
using Zip = std::unique_ptr<Handle, CloseZip>;

struct ZipError : zip_error_t {
  ZipError() : zip_error_t{} { zip_error_init(this); }
  ZipError(const ZipError&) = delete;
  ~ZipError() { zip_error_fini(this); }
};

[[noreturn]] void refuse_archive(const char* cause) {
  throw FileProblem(fmt::format("the archive is damaged, cut short or unsupported ({})", cause));
}

Zip<zip_t> open_archive(File file) {
  ZipError error;
  // Each of these takes over what it is given, but only if it succeeds.
  Zip<zip_source_t> source(zip_source_filep_create(file.get(), 0, -1, &error));
  if (!source) refuse_archive(zip_error_strerror(&error));
  std::ignore = file.release();
  Zip<zip_t> archive(zip_open_from_source(source.get(), ZIP_RDONLY, &error));
  if (!archive) refuse_archive(zip_error_strerror(&error));
  std::ignore = source.release();
  return archive;
}

/// The members that are arrays, by NumPy's names for them.
using Arrays = std::map<std::string, zip_stat_t>;

Arrays arrays_in(zip_t* archive) {
  constexpr std::string_view kExtension = ".npy";
  Arrays arrays;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
    zip_stat_t member;
    if (zip_stat_index(archive, i, 0, &member) != 0) refuse_archive(zip_strerror(archive));
    const std::string name = member.name;
    if (name.ends_with(kExtension))
      arrays[name.substr(0, name.size() - kExtension.size())] = member;
  }
  return arrays;
}

std::string list_of(const Arrays& arrays) {
  std::vector<std::string> names;
  for (const auto& [name, member] : arrays) {
    if (names.size() == kMaxListedNames) {
      names.push_back(fmt::format("and {} more", arrays.size() - kMaxListedNames));
      break;
    }
    names.push_back(fmt::format("{:?}", name));
  }
  return fmt::to_string(fmt::join(names, ", "));
}

const zip_stat_t& pick(const Arrays& arrays, const std::optional<std::string>& name) {
  if (arrays.empty()) throw FileProblem("it is a zip archive with no .npy file in it");
  if (!name) {
    if (arrays.size() == 1) return arrays.begin()->second;
    throw FileProblem(fmt::format("it holds the arrays {}; pick one by adding :NAME to the path",
                                  list_of(arrays)));
  }
  if (!arrays.contains(*name)) {
    throw FileProblem(fmt::format("it has no array {:?}, only {}", *name, list_of(arrays)));
  }
  return arrays.at(*name);
}

}  // namespace

Contents read_npz(Input input, const std::optional<std::string>& name, const NpyOptions& options) {
  const Zip<zip_t> archive = open_archive(std::move(input.file));
  const zip_stat_t entry = pick(arrays_in(archive.get()), name);
  const std::uint64_t limit = std::max(kMaxUnpackedBytes, input.bytes * kMaxExpansion);
  if (entry.size > limit) {
    throw FileProblem(fmt::format(
        "the array unpacks to {} bytes, and the limit for a file of this size is {}; use np.save",
        entry.size, limit));
  }

  const Zip<zip_file_t> member(zip_fopen_index(archive.get(), entry.index, 0));
  if (!member) refuse_archive(zip_strerror(archive.get()));
  const auto read_some = [&](std::span<std::byte> bytes) {
    const zip_int64_t count = zip_fread(member.get(), bytes.data(), bytes.size());
    if (count < 0) refuse_archive(zip_file_strerror(member.get()));
    return static_cast<std::size_t>(count);
  };
  const auto read_all = [&](std::span<std::byte> bytes) {
    if (read_some(bytes) < bytes.size()) refuse_archive("the array ends early");
  };
  Contents contents = read_npy({read_all, entry.size}, options);
  // libzip compares the checksum only when it is asked for more than there is.
  std::byte beyond[1];
  if (read_some(beyond) > 0) refuse_archive("the array goes on past its end");
  return contents;
}

}  // namespace cellwise::io
