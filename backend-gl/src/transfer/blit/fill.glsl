void main() {
    COLOR = options;
}
