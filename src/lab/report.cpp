#include "lab/report.hpp"

#include <nlohmann/json.hpp>

#include "gradus/io/atomic_file.hpp"
#include "gradus/runtime/text.hpp"
#include "lab/web_files.hpp"

namespace gradus::lab {
namespace {

using Json = nlohmann::json;

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos;
       at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

// With no "<" in it, nothing in the data can end the script element that holds it.
std::string embeddable(const Json& json) {
  return replaced(json.dump(-1, ' ', false, Json::error_handler_t::replace), "<", "\\u003c");
}

}  // namespace

void Report::add_paragraph(const std::string& text) {
  sections_.push_back(embeddable({{"kind", "paragraph"}, {"text", text}}));
}

void Report::add_facts(const std::string& heading, const Rows& names_and_values) {
  sections_.push_back(
      embeddable({{"kind", "facts"}, {"heading", heading}, {"rows", names_and_values}}));
}

void Report::add_table(const std::string& heading, const Rows& header_and_rows) {
  sections_.push_back(
      embeddable({{"kind", "table"}, {"heading", heading}, {"rows", header_and_rows}}));
}

void Report::add_charts(const std::vector<Chart>& charts) {
  Json list = Json::array();
  for (const Chart& chart : charts) {
    Json curves = Json::array();
    for (const Curve& curve : chart.curves) {
      curves.push_back({{"label", curve.label}, {"x", curve.x}, {"y", curve.y}});
    }
    list.push_back({{"title", chart.title},
                    {"xLabel", chart.x_label},
                    {"yLabel", chart.y_label},
                    {"curves", curves}});
  }
  sections_.push_back(embeddable({{"kind", "charts"}, {"charts", list}}));
}

void Report::write(const std::string& path) const {
  std::string page(web_file("report.html"));
  for (const char* name : {"report.css", "report.js", "chart.js"}) {
    page = replaced(page, concat_text("/*", name, "*/"), web_file(name));
  }
  const std::string data = concat_text("{\"title\":", embeddable(title_), ",\"sections\":[",
                                       join_text(sections_, ","), "]}");
  write_file_atomically(path, replaced(page, "/*data*/", data));
}

}  // namespace gradus::lab
