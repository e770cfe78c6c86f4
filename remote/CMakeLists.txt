databuild_library(remote PUBLIC databuild_builders databuild_store PRIVATE PkgConfig::zstd)

# Loading gRPC's libraries takes longer than a small build with nothing to do, so the client is a
# module that only builds which use a farm load.
databuild_module(grpc FOLDERS grpc LIBRARIES databuild_remote databuild_transport databuild_proto)
target_compile_definitions(databuild_grpc PRIVATE DATABUILD_VERSION="${PROJECT_VERSION}")
