#include "support/Table.h"

#include "runtime/Descriptions.h"

namespace faltung {

void Table::addRow(const std::vector<std::string> &cells) {
  std::vector<std::string> &row = rows.emplace_back();
  for (const std::string &cell : cells)
    row.push_back(runtime::printable(cell));
}

std::string Table::str() const {
  std::vector<size_t> widths(alignments.size());
  for (const auto &row : rows)
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  std::string text;
  for (const auto &row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      std::string padding(widths[column] - row[column].size(), ' ');
      line += "  ";
      line += alignments[column] == 'r' ? padding + row[column] : row[column] + padding;
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

} // namespace faltung
