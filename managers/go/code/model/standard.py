"""The few declarations of the standard library that decide most questions, as planning needs no Go.

A name that is not here is unknown, never absent. `unlisted` stands for a type's other members.
"""

import re

from .types import PREDECLARED

_PRINTS = "func {0}(...any) {1}\nfunc {0}ln(...any) {1}\nfunc {0}f(string, ...any) {1}\n"
_LOGS = "func (*{0}) {1}(...any)\nfunc (*{0}) {1}f(string, ...any)\n"

DECLARATIONS = {
    "builtin": "type error interface { Error() string }",
    "bytes": """
        type Buffer struct { unlisted }
        func (*Buffer) Read([]byte) (int, error)
        func (*Buffer) Write([]byte) (int, error)
        func (*Buffer) String() string
        func (*Buffer) Bytes() []byte""",
    "context": """
        import "time"
        type Context interface {
            Deadline() (time.Time, bool); Done() <-chan struct{}; Err() error; Value(any) any
        }
        type CancelFunc func()
        func Background() Context
        func TODO() Context
        func WithCancel(Context) (Context, CancelFunc)
        func WithTimeout(Context, time.Duration) (Context, CancelFunc)
        func WithValue(Context, any, any) Context""",
    "encoding/json": "func Marshal(any) ([]byte, error)\nfunc Unmarshal([]byte, any) error",
    "errors": "func New(string) error\nfunc Is(error, error) bool\nfunc As(error, any) bool",
    "fmt": """
        import "io"
        type Stringer interface { String() string }
        func Errorf(string, ...any) error
        func Fprint(io.Writer, ...any) (int, error)
        func Fprintln(io.Writer, ...any) (int, error)
        func Fprintf(io.Writer, string, ...any) (int, error)
        """
    + _PRINTS.format("Print", "(int, error)")
    + _PRINTS.format("Sprint", "string"),
    "io": """
        type Reader interface { Read([]byte) (int, error) }
        type Writer interface { Write([]byte) (int, error) }
        type Closer interface { Close() error }
        type ReadCloser interface { Reader; Closer }
        type WriteCloser interface { Writer; Closer }
        type ReadWriter interface { Reader; Writer }
        type ReadWriteCloser interface { Reader; Writer; Closer }""",
    "io/fs": "type FileMode uint32",
    "iter": "type Seq[V any] func(func(V) bool)\ntype Seq2[K, V any] func(func(K, V) bool)",
    "log": "".join(_PRINTS.format(name, "") for name in ("Print", "Fatal", "Panic")),
    "net/http": """
        type Handler interface { ServeHTTP(ResponseWriter, *Request) }
        type HandlerFunc func(ResponseWriter, *Request)
        func (HandlerFunc) ServeHTTP(ResponseWriter, *Request)
        func ListenAndServe(string, Handler) error""",
    "os": """
        import "io/fs"
        type FileMode = fs.FileMode
        type FileInfo = fs.FileInfo
        type DirEntry = fs.DirEntry
        type PathError = fs.PathError
        type File struct { unlisted }
        func (*File) Read([]byte) (int, error)
        func (*File) Write([]byte) (int, error)
        func (*File) Close() error
        var Stdin, Stdout, Stderr *File
        var Args []string
        func Getenv(string) string""",
    "testing": "type T struct { unlisted }\nfunc (*T) Name() string\nfunc (*T) Cleanup(func())\n"
    + "".join(f"func (*T) {name}()\n" for name in ("Helper", "Fail", "FailNow", "SkipNow"))
    + "".join(_LOGS.format("T", name) for name in ("Log", "Error", "Fatal", "Skip")),
    "time": """
        type Time struct { unlisted }
        func (Time) Add(Duration) Time
        func (Time) Unix() int64
        func Now() Time
        func Since(Time) Duration
        func Sleep(Duration)
        type Duration int64
        const Nanosecond, Microsecond, Millisecond, Second, Minute, Hour Duration = 0, 0, 0, 0, 0, 0""",
}

CALLED_METHODS = frozenset(
    "AppendBinary AppendText As BlockSize Close Deadline Done Err Error Format GoString GobDecode GobEncode"
    " Int63 Is Len Less Lock MarshalBinary MarshalJSON MarshalText MarshalXML MarshalXMLAttr IsZero Pop Push"
    " Read ReadAt ReadByte ReadFrom ReadRune Reset Scan Seed Seek Size String Sum Swap Timeout Token Uint16"
    " Uint32 Uint64 PutUint16 PutUint32 PutUint64 Unlock UnmarshalBinary UnmarshalJSON UnmarshalText"
    " UnmarshalXML UnmarshalXMLAttr UnreadByte UnreadRune Unwrap Value Write WriteAt WriteByte WriteString"
    " WriteTo".split()
)
"""The methods that the packages of `has_known_callbacks` call on what they are given."""
INTERFACE_METHODS = CALLED_METHODS.union(
    "Accept Flush Get Handle Open Public RoundTrip ServeHTTP Set Sign".split()
)
"""A type that loses one of these may stop fitting some function of the standard library."""
RESERVED = frozenset(
    "break case chan const continue default defer else fallthrough for func go goto if import interface map"
    " package range return select struct switch type var append cap clear close complex copy delete imag len"
    " make max min new panic print println real recover true false nil iota _".split()
).union(PREDECLARED)
PURE_FUNCTIONS = frozenset([("errors", "New"), ("reflect", "TypeOf"), ("time", "Duration")])
"""Those that often make a variable's value, and that neither panic nor change anything."""
_REGISTERS = re.compile(r"crypto/(md5|sha\d+)|expvar|image/(gif|jpeg|png)|net/http/pprof|time/tzdata")
_KNOWN_CALLBACKS = re.compile(
    r"bytes|errors|reflect|regexp|strconv|strings|time|unicode(/\w+)?"
    r"|bufio|builtin|cmp|context|fmt|io(/ioutil)?|iter|log|maps|net/url|os(/exec|/user)?"
    r"|runtime|slices|sort|syscall|testing|unsafe|(container|encoding|hash|math|path|sync)(/.*)?"
    r"|crypto/(hmac|md5|rand|sha\d+|subtle)"
)


def registers(package: str) -> bool:
    """Return whether importing this package adds a hash, a format, a handler or data to the program."""
    return bool(_REGISTERS.fullmatch(package))


def has_known_callbacks(package: str) -> bool:
    """Return whether this package calls no methods but the `CALLED_METHODS` on what it is given."""
    return bool(_KNOWN_CALLBACKS.fullmatch(package))
