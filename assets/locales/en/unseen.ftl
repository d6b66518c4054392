# What is read from a package's own files, and what the index adds to the catalogue.

finding-no-kernels = { $package } has no code for this GPU (compute capability { $capability }). Its files have code for: { $built }
    .next = cudafit knows no release of it that has. Ask its makers for a build for this GPU, or build it from source.
finding-no-kernels-in-release = { $package } has no code for this GPU (compute capability { $capability }). Its files have code for: { $built }
    .next =
        { $fitting } has code for it. To install that:
        { $command }
finding-companion-without-kernels = { $package } { $version } has no code for this GPU (compute capability { $capability }). Its files have code for: { $built }
    .next = Install a build of it that is made for this GPU, or run your program without it.
finding-library-without-kernels = { $path } has no code for this GPU (compute capability { $capability }). It has code for: { $built }
    .next = cudafit can supply a release that has.
finding-nvrtc-too-old = The package compiles its code as it runs, and CUDA { $found }'s compiler does not know this GPU (compute capability { $capability }). That takes CUDA { $needed } or later.
    .next = cudafit can supply a later one, for this environment alone.
finding-cannot-compile-for-gpu = { $package } cannot compile for this GPU (compute capability { $capability }). That takes CUDA { $needed } or later, which it cannot use.
    .next =
        { $fitting } can. To change to it:
        { $command }
finding-not-in-catalogue = cudafit's catalogue is older than this package, and has no { $components } that suits it for CUDA { $cuda }. No Python index has supplied it either.
    .next = Let cudafit reach your Python index, or give it a folder with NVIDIA's wheels (--from).
finding-driver-before-cuda = The driver supports CUDA up to { $ceiling }, and this build needs CUDA { $cuda }.
    .next = Install the newest driver for your card (for WSL, in Windows): { drivers-page }
finding-tensorrt-missing = TensorRT { $major } is needed, and was not found: { $libraries }
    .next = Download TensorRT { $major } from NVIDIA. No other major version will do. Then give cudafit the archive, or the folder that you unpacked it to (--from).
finding-tensorrt-optional = { $framework } can also use TensorRT { $major }, which was not found. It uses the GPU without it.
    .next = If your program reports that nvinfer is missing, choose CUDAExecutionProvider in it. To use TensorRT, get version { $major } from NVIDIA, and give cudafit the archive or its folder (--from).
finding-nvvm-missing = The package compiles at run time, and will not find NVIDIA's compiler library NVVM.
    .next = cudafit can supply it and tell the package where it is.

unexamined-newer-cuda = which drivers and GPUs CUDA { $cuda } supports, since it is newer than cudafit's catalogue. Only what the driver and the files themselves say was used.
unexamined-unnamed-libraries = these libraries of { $framework }, whose file names cudafit does not know: { $components }

reason-no-test = cudafit has no test for it.

error-without-kernels = { $library } from { $archive } has no code for this GPU (compute capability { $capability }), so it was not used. It has code for: { $built }
    .next = Use a release of the framework that was made for this GPU.
error-out-of-step = { $library } from { $archive } needs { $symbol }, which { $provider } does not have, so it was not used.
    .next = Use NVIDIA's wheels of one CUDA release together.

plan-hash-from-index = { $size }; checksum from your Python index
plan-hash-from-person = { $size }; no checksum, used on your word
plan-index-hashes = cudafit's catalogue does not list { $count } of these { $total } files. Their checksums come from your Python index, and show that a file arrived as the index has it. Any others are cudafit's own.
