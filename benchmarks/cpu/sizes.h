#define LENGTH 16777216
#define SQUARE 4000
#define CUBE 250
#define MATRIX 960
#define BODIES 8192
