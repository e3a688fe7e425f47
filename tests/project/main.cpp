#include <cstdio>

extern "C" int total();

int main() { std::printf("%d\n", total()); }
