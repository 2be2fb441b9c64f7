#include <cblas.h>

#include <cstdlib>
#include <cstring>
#include <string>

#include "peers/host_peer.hpp"

namespace {

namespace matvec {
constexpr int n = 4096;
alignas(64) float a[n * n], v[n], out[n];

void run() { cblas_sgemv(CblasRowMajor, CblasNoTrans, n, n, 1, a, n, v, 1, 0, out, 1); }
}  // namespace matvec

namespace matmul {
constexpr int n = 1024;
alignas(64) float a[n * n], b[n * n], out[n * n];

void run() {
  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0, out, n);
}
}  // namespace matmul

/// The environment can hold OpenBLAS back, and a reader of the ratios must know.
std::string describe() {
  std::string text = std::string(OPENBLAS_VERSION).substr(std::strlen(" OpenBLAS ")) + "with its " +
                     openblas_get_corename() + " kernels on " +
                     std::to_string(openblas_get_num_threads()) + " threads";
  for (const char* name : {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"}) {
    if (const char* value = std::getenv(name)) text.append(", ").append(name).append("=") += value;
  }
  return text;
}

}  // namespace

int main(int argc, char** argv) {
  return cellwise::bench::serve(argv[argc - 1], describe(),
                                {{"matvec", matvec::run, {matvec::a, matvec::v}, matvec::out},
                                 {"matmul", matmul::run, {matmul::a, matmul::b}, matmul::out}});
}
