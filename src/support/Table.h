#pragma once

#include <string>
#include <vector>

namespace faltung {

/// Rows of text in aligned columns.
class Table {
public:
  /// `alignments` has an 'l' or an 'r' for each column.
  explicit Table(std::string alignments) : alignments(std::move(alignments)) {}

  /// Cells may come from a model; their control characters are escaped.
  void addRow(const std::vector<std::string> &cells);
  /// Indented by two spaces.
  std::string str() const;

private:
  std::string alignments;
  std::vector<std::vector<std::string>> rows;
};

} // namespace faltung
