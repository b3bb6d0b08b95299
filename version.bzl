"""The release's number, for the libraries, the archive and the wheel."""

VERSION = "0.1.0"

VERSION_DEFINE = 'TARN_VERSION=\\"{}\\"'.format(VERSION)
