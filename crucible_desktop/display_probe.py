"""The child that tries to start Qt, and is aborted if it cannot."""

if __name__ == "__main__":
    from PySide6.QtWidgets import QApplication

    QApplication([])
