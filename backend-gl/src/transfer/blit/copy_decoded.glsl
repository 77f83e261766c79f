void main() {
    COLOR = decode(read());
}
